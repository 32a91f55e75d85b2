#pragma once

#include <functional>
#include <optional>
#include <string>

#include "apps/job/batch.hpp"
#include "apps/job/progress.hpp"
#include "apps/job/report.hpp"

namespace halotile {

// How a front end follows and steers a job. Each may be empty.
struct JobHooks {
  // A job that it stops keeps its progress. So does one that it ends by throwing.
  KeepGoing keep_going;
  // These two come from any thread, one at a time, and must not throw.
  std::function<void(const FileReport&)> file_ended;
  std::function<void(const std::string&)> note;  // about the job as a whole

  // In place of `open_devices`. Called on another thread, at most once, and only if there is work.
  std::function<Devices(const DeviceOptions&)> open_devices;
  // Gives the number of the next file, where several processes share one batch. It is called from
  // any thread, one at a time, and not again once it has given nothing. The report lists the files
  // that it never gave as unfinished.
  std::function<std::optional<Index>()> next_file;
  // In place of `run_tasks`. A task's id is the number of its file, and its sink is an `Output`.
  std::function<RunReport(const Devices&, const TaskFeed&, RunOptions)> run_tasks;
};

// Filters the files whose outputs are not up to date, as one stream of tiles. Failures, even those
// that end the job early, are in the report.
JobReport run_batch(const Batch& batch, const JobHooks& hooks = {});

// Writes the files that `--report` and `--trace` ask for.
void write_reports(const JobReport& report, const Options& options);

// Both of these. Throws if the job as a whole is wrong.
JobReport run_job(const Job& job, const JobHooks& hooks = {});

}  // namespace halotile
