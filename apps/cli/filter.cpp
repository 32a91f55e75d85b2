#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"

namespace halotile {
namespace {

constexpr const char* examples = R"(
Examples:
  halotile filter scan.tif -o out.h5 -f gaussian:sigma=2
  halotile filter 'scans/*.tif' -o 'out/{stem}.tif' -f median:size=3 -f unsharp:sigma=1.5
  halotile filter run.h5:/entry/data -o clean.nxs -f flatfield:flat=flat.tif,dark=dark.tif
  halotile filter line.raw --raw 9216 -o edges.tif -f sobel:axis=x --dtype int32

An output that is up to date is skipped, and the same command continues an unfinished one.)";

}  // namespace

std::string steps_help() {
  std::string text = "Steps, as -f NAME or -f NAME:key=value,key=value:\n";
  for (const StepHelp& step : step_help()) {
    text += fmt::format("  {:<10} {}\n", step.name, step.meaning);
    if (!step.parameters.empty()) text += fmt::format("{:15}{}\n", "", step.parameters);
  }
  return text;
}

Argument steps_argument(std::vector<StepSpec>& steps, std::string help, bool required) {
  const auto take = [&steps](const std::string& step) { steps.push_back(parse_step(step)); };
  return {"-f,--filter", "STEP", std::move(help), take, required, true};
}

int run_in_this_process(const Job& job) {
  forgo_unselected_gpus(job.options.for_devices());
  Console console(job.options.quiet);
  return console.finish(run_job(job, console.hooks()));
}

Command filter_command(const JobRunner& runner) {
  const auto job = std::make_shared<Job>();
  Command command{
      .name = "filter",
      .summary = "Filter images or stacks",
      .footer = steps_help() + examples,
      .arguments = {{.names = "INPUT",
                     .value_name = "FILE",
                     .help =
                         "TIFF, HDF5 or raw files, or patterns; file.h5:/dataset names a dataset",
                     .take = [job](const std::string& name) { job->inputs.push_back(name); },
                     .required = true,
                     .repeats = true},
                    {.names = "-o,--output",
                     .value_name = "FILE",
                     .help = ".tif, .h5 or .nxs; {stem} stands for the name of each input",
                     .take = store(job->output),
                     .required = true},
                    steps_argument(job->steps,
                                   "A step; several run in order, in one pass over the file",
                                   true)},
      .run = [job, runner] { return runner(*job); }};
  add_options(
      command, [](const OptionSpec&) { return true; }, job->options);
  return command;
}

}  // namespace halotile
