// The library's functions on files.

#include "apps/job/descriptions.hpp"
#include "apps/job/run_job.hpp"
#include "apps/job/version.hpp"
#include "apps/library/session.hpp"

namespace halotile {
namespace {

Summary carry_out(const Job& job, const OnProgress& progress) {
  Summary summary;
  JobHooks hooks{.note = [&](const std::string& note) { summary.notes.push_back(note); },
                 .open_devices = kept_devices};
  if (progress) {
    hooks.keep_going = [&](const JobProgress& now) {
      return progress(now.pixels, static_cast<Index>(now.expected_pixels));
    };
  }
  const JobReport report = run_job(job, hooks);
  if (const std::exception_ptr failure = report.failure()) std::rethrow_exception(failure);
  if (report.count(Outcome::unfinished) > 0) throw stopped_failure();
  if (progress) progress(report.pixels(), report.pixels());

  summary.done = report.count(Outcome::done);
  summary.skipped = report.count(Outcome::skipped);
  summary.pixels = report.pixels();
  summary.nodata_pixels = report.nodata_pixels();
  summary.report = report_json(report);
  for (const FileReport& file : report.files) {
    for (const std::string& note : file.notes) summary.notes.push_back(file.input + ": " + note);
  }
  return summary;
}

}  // namespace

Summary filter(const std::vector<std::string>& inputs, const std::string& output,
               const FilterSteps& steps, const Settings& settings, const OnProgress& progress) {
  return with_failures([&] {
    return carry_out({inputs, output, specs_of(steps), options_of(settings)}, progress);
  });
}

Summary run(const std::string& job_file, const Settings& settings, const OnProgress& progress) {
  return with_failures([&] {
    Job job = read_job_file(job_file);
    override_options(job.options, {settings.begin(), settings.end()});
    return carry_out(job, progress);
  });
}

std::string info(const std::string& file, const Settings& settings) {
  return with_failures([&] { return json_text(file_json(file, options_of(settings))); });
}

std::string devices() {
  return with_failures([] {
    Json list = Json::array();
    for (const DeviceInfo& device : list_devices()) list.push_back(device_json(device));
    return json_text(list);
  });
}

std::string version() { return std::string(program_version()); }

}  // namespace halotile
