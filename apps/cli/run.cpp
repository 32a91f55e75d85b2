#include <array>

#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"
#include "apps/cli/interrupts.hpp"
#include "apps/job/forecast.hpp"

namespace halotile {
namespace {

constexpr const char* examples =
    R"(A job file, whose keys are the long options of 'filter' with _ for -:
  input = ["scans/*.tif"]
  output = "out/{stem}.h5"
  compress = "deflate"

  [[filter]]
  name = "gaussian"
  sigma = 2.0

Examples:
  halotile run night.toml --dry-run
  halotile run night.toml --update --report night.json

Paths in the file start at its folder. Options on the command line win over it.)";

struct Request {
  std::string file;
  bool dry_run = false;
  OptionValues options;
};

Job job_of(const Request& request) {
  Job job = read_job_file(request.file);
  override_options(job.options, request.options);
  return job;
}

}  // namespace

int print_forecast(const Job& job) {
  const Batch batch(job);
  const FileList& files = batch.files();
  constexpr std::array verbs{"create", "replace", "skip"};  // in the order of `Action`
  std::exception_ptr failure;
  for (Index i = 0; i < files.size() && interrupt_signal() == 0; ++i) {
    const auto [decision, error] = forecast(batch, i);
    std::string reason = decision.action == Action::skip ? "up to date" : decision.reason;
    if (error) {
      failure = error;
      reason = error_message(error);
    }
    const OutputName output = files.output(i);
    std::string line =
        fmt::format("{:<8}{} -> {}", error ? "fail" : verbs.at(static_cast<int>(decision.action)),
                    files.input(i).text(), output.path.string());
    if (!reason.empty()) line += fmt::format("  ({})", reason);
    std::ranges::replace(line, '\n', ' ');
    fmt::print("{}\n", printable(line));
  }
  return failure && files.size() > 1 ? 1 : exit_status(failure);
}

Command run_command(const JobRunner& runner, const JobRunner& dry_runner) {
  const auto request = std::make_shared<Request>();
  Command command{
      .name = "run",
      .summary = "Run a job file",
      .footer = examples,
      .arguments = {{.names = "JOB",
                     .value_name = "FILE",
                     .help = "The job, in TOML",
                     .take = store(request->file),
                     .required = true},
                    {.names = "--dry-run",
                     .help = "List what would happen to each input, and write nothing",
                     .take = store(request->dry_run)}},
      .run = [=] { return (request->dry_run ? dry_runner : runner)(job_of(*request)); }};
  add_options(
      command, [](const OptionSpec& option) { return !option.shapes_result(); },
      [request](const OptionSpec& option, const std::string& value) {
        request->options.emplace_back(option.name, value);
      });
  return command;
}

}  // namespace halotile
