#include "apps/scale/scale.hpp"

#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"
#include "apps/cli/interrupts.hpp"
#include "apps/job/values.hpp"
#include "apps/scale/formats.hpp"

namespace halotile {
namespace {

constexpr const char* examples = R"(
Examples:
  halotile scale -f gaussian:sigma=2 --devices gpu --plot scaling.svg
  halotile scale -f median:size=5 --devices cpu/4 --size 4096x4096 --weak
  halotile scale night.toml --json scaling.json

With -f, a test scan runs from memory: that measures devices and transfers. With a job
file, its real inputs run into scratch outputs, which are removed. Its own outputs stay.)";

struct Arguments {
  ScaleRequest request;
  std::string job_file;
  bool shapes_scan = false;  // an option was given that only -f takes
  OptionValues options;
  std::string json;
  std::string csv;
  std::string plot;
};

ScaleRequest request_of(const Arguments& arguments) {
  ScaleRequest request = arguments.request;
  if (arguments.job_file.empty() == request.job.steps.empty()) {
    throw UsageError("scale needs either a job file or -f STEP.\nSee 'halotile scale --help'.");
  }
  if (!arguments.job_file.empty()) {
    if (arguments.shapes_scan) {
      throw UsageError(
          "--size, --scans, --border, --cval and --dtype go with -f, not with a job file");
    }
    request.job = read_job_file(arguments.job_file);
  }
  override_options(request.job.options, arguments.options);
  request.result_files = {arguments.json, arguments.csv, arguments.plot};
  return request;
}

int scale(const Arguments& arguments, const ScaleRequest& request, Team& team) {
  const ScaleResult result = measure_scaling(request, team, [] { return interrupt_signal() == 0; });
  if (!team.leads()) return 0;
  fmt::print("{}", printable(scale_table(result)));
  Console console(request.job.options.quiet);
  for (const std::string& note : result.notes) console.note(note);
  if (!arguments.json.empty()) write_text_file(arguments.json, scale_json(result));
  if (!arguments.csv.empty()) write_text_file(arguments.csv, scale_csv(result));
  if (!arguments.plot.empty()) write_text_file(arguments.plot, scale_svg(result));
  const auto odd = std::ranges::find(result.runs, false, &ScaleRun::same_bits);
  if (odd != result.runs.end()) {
    throw DeviceError("{} devices gave other bits than one; 'halotile devices --check' tests each",
                      odd->devices);
  }
  return 0;
}

}  // namespace

int with_solo_team(const std::function<int(Team&)>& work) { return work(*make_solo_team()); }

Command scale_command(const TeamRunner& runner) {
  const auto all = std::make_shared<Arguments>();
  ScaleRequest& request = all->request;
  const auto take_size = [all](const std::string& text) {
    all->request.size = parse_extent(text);
    all->shapes_scan = true;
  };
  const auto take_scans = [all](const std::string& text) {
    all->request.scans = parse_integer(text, 1, 1'000'000);
    all->shapes_scan = true;
  };
  const auto take_repeats = [all](const std::string& text) {
    all->request.repeats = parse_integer(text, 1, 1000);
  };
  const auto take_counts = [all](const std::string& text) {
    for (const std::string_view count : split_fields(text, ",")) {
      all->request.counts.push_back(parse_integer(count, 1));
    }
  };
  Command command{
      .name = "scale",
      .summary = "Measure how speed grows with devices, and what limits it",
      .footer = steps_help() + examples,
      .arguments =
          {{"JOB", "FILE", "A job file, whose inputs run into scratch outputs",
            store(all->job_file)},
           steps_argument(request.job.steps, "A step to run on a test scan in memory"),
           {"--size", "WxH", "The size of that scan [9216x7824]", named("--size", take_size)},
           {"--scans", "N", "Scans in a run [a quarter of a second for each device]",
            named("--scans", take_scans)},
           {"--weak", "", "Let the work grow with the number of devices", store(request.weak)},
           {"--repeats", "N", "Timed runs for each number of devices [5]",
            named("--repeats", take_repeats)},
           {"--counts", "N,N", "Numbers of devices besides 1 [all up to 8, else powers of two]",
            named("--counts", take_counts)},
           {"--scratch", "FOLDER", "For scratch files [beside the job's outputs, or here]",
            [all](const std::string& folder) { all->request.scratch = folder; }},
           {"--json", "FILE", "Write all figures as JSON", store(all->json)},
           {"--csv", "FILE", "Write the table as CSV", store(all->csv)},
           {"--plot", "FILE", "Draw the speed-up as SVG", store(all->plot)}},
      .run = [all, runner] {
        const ScaleRequest complete = request_of(*all);
        return runner([&](Team& team) { return scale(*all, complete, team); });
      }};
  add_options(command,
              only({"border", "cval", "dtype", "devices", "upload", "tile", "memory", "threads",
                    "no-sync", "quiet"}),
              [all](const OptionSpec& option, const std::string& value) {
                all->options.emplace_back(option.name, value);
                all->shapes_scan |= option.shapes_result();
              });
  return command;
}

}  // namespace halotile
