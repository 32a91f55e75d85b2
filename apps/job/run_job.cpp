#include "apps/job/run_job.hpp"

#include <deque>
#include <future>

#include "apps/job/device_kinds.hpp"
#include "apps/job/parallel.hpp"
#include "apps/job/read_ahead.hpp"
#include "apps/job/tally.hpp"
#include "engine/threads.hpp"

namespace halotile {
namespace {

// A sync mostly waits, and a file system serves all that wait with one write of its journal.
constexpr std::size_t syncs_at_once = 16;

// After a full disk, less work than this is not worth the space that it holds.
constexpr double seconds_worth_keeping = 5;

// A run that has just been killed holds its locks until the kernel has cleared it away.
constexpr std::chrono::milliseconds patience_with_locks{1500};

// A file between its opening and its commit.
struct OpenFile {
  Index number = 0;
  Clock::time_point begin = Clock::now();
  PreparedFile prepared;
  std::shared_ptr<Output> output;
};

// One run of a batch: feeds its files to the engine as tasks, and commits their outputs.
class BatchRun {
 public:
  BatchRun(const Batch& batch, const JobHooks& hooks, Tally& tally)
      : batch_(batch), hooks_(hooks), tally_(tally) {}

  // Nothing if no file needed a device.
  std::optional<RunReport> run() {
    std::shared_ptr<OpenFile> first = open_next();
    if (!first) return std::nullopt;
    const Devices devices = devices_for(first->prepared);
    const TaskFeed feed = [&]() -> std::optional<Task> {
      std::shared_ptr<OpenFile> file;
      {
        const std::scoped_lock lock(queue_mutex_);
        file.swap(first);
      }
      if (!file) file = open_next();
      return file ? std::optional(task_for(file)) : std::nullopt;
    };
    RunOptions options = batch_.options().for_run();
    options.keep_going = [&](Index pixels) {
      tally_.count_pixels(pixels);
      return !tally_.stopping();
    };
    RunReport report = hooks_.run_tasks ? hooks_.run_tasks(devices, feed, options)
                                        : run_tasks(devices, feed, options);
    tally_.count_pixels(report.pixels);
    return report;
  }

 private:
  struct Turn {
    Index number = 0;
    bool is_last = false;
  };

  std::optional<Turn> next_turn() {
    const std::scoped_lock lock(queue_mutex_);
    if (!all_taken_) {
      const std::optional<Index> number = hooks_.next_file ? hooks_.next_file() : next_number_++;
      if (number && *number < batch_.files().size()) return Turn{*number};
      all_taken_ = true;
    }
    if (busy_.empty()) return std::nullopt;
    const Turn again{busy_.front(), Clock::now() > first_refusal_.value() + patience_with_locks};
    busy_.pop_front();
    return again;
  }

  // Passes over the files that are up to date or cannot be opened. Null at the end.
  std::shared_ptr<OpenFile> open_next() {
    for (std::optional<Turn> turn; !tally_.stopping() && (turn = next_turn());) {
      try {
        if (std::shared_ptr<OpenFile> file = open(turn->number)) return file;
        tally_.end_file(turn->number, Outcome::skipped);
      } catch (const OutputBusyError&) {
        if (turn->is_last) {
          tally_.fail_file(turn->number, std::current_exception());
        } else {
          // By the end of the batch, the other run has most likely finished it.
          std::this_thread::sleep_for(std::chrono::milliseconds(1));
          const std::scoped_lock lock(queue_mutex_);
          if (!first_refusal_) first_refusal_ = Clock::now();
          busy_.push_back(turn->number);
        }
      } catch (const std::exception&) {
        tally_.fail_file(turn->number, std::current_exception());
      }
    }
    return nullptr;
  }

  // Null if the output is up to date.
  std::shared_ptr<OpenFile> open(Index number) {
    std::optional<OutputLock> lock = batch_.claim(number, [&] { start_devices(); });
    if (!lock) return nullptr;
    auto file = std::make_shared<OpenFile>(OpenFile{number});
    PreparedFile& prepared = file->prepared = batch_.prepare(number);
    if (prepared.bound.uses_fft())
      prepared.output.resume_key = kind_for_fft(all_devices(prepared)).model;
    file->output = open_output(std::move(*lock), prepared.output);

    Index remaining = 0;
    for (const Box& part : file->output->remaining()) remaining += part.volume();
    tally_.file(number).resumed_pixels = prepared.pixels() - remaining;
    tally_.begin_file(number, remaining);
    return file;
  }

  // Drivers take long to start, so they do that while the first file is opened.
  void start_devices() {
    std::call_once(devices_started_, [&] {
      prepare_for_drivers(batch_.options().for_devices());
      opening_.emplace([this] {
        const DeviceOptions options = batch_.options().for_devices();
        devices_ = hooks_.open_devices ? hooks_.open_devices(options) : open_devices(options);
      });
    });
  }

  // Uses the wait to read `file`, unless memory has a bound, which only the plan shares out.
  Devices all_devices(const PreparedFile& file) const {
    const std::shared_future<void> opened = opening_.value().done();
    const auto is_over = [&] {
      return opened.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
    };
    if (!batch_.options().memory) read_ahead(file, is_over);
    opened.get();
    return devices_;
  }

  Devices devices_for(const PreparedFile& first) {
    Devices all = all_devices(first);
    const DeviceKind kind = kind_for_fft(all);
    if (kind.note.empty() || !batch_.may_use_fft(first)) return all;
    tally_.note(kind.note);
    return kind.devices;
  }

  Task task_for(const std::shared_ptr<OpenFile>& file) {
    Task task = file->prepared.task(file->output, file->output->remaining());
    task.id = file->number;
    task.done = [this, file](const TaskResult& result) {
      if (!end_reading(*file, result)) return;
      if (batch_.options().no_sync) return commit(*file);
      syncing_.add([this, file] { commit(*file); });
    };
    return task;
  }

  // Tells whether the output is ready for its commit. If not, the file is ended.
  bool end_reading(OpenFile& file, const TaskResult& result) {
    FileReport& row = tally_.file(file.number);
    row.pixels = result.pixels;
    row.nodata_pixels = result.nodata_pixels;
    try {
      // A change is the likelier cause of a failed read, so it is named first.
      batch_.check_unchanged(file.prepared);
      if (result.error) std::rethrow_exception(result.error);
      if (!result.complete) {
        file.output->suspend();
        end(file, Outcome::unfinished);
        return false;
      }
      if (file.prepared.input.notes) row.notes = file.prepared.input.notes();
      file.prepared = {};  // closes the input, and frees its cache
      return true;
    } catch (const std::exception&) {
      fail(file, std::current_exception());
      return false;
    }
  }

  void commit(OpenFile& file) {
    try {
      const bool done = file.output->commit([&] { return !tally_.stopping(); });
      std::vector<std::string>& notes = tally_.file(file.number).notes;
      notes.insert(notes.end(), file.output->notes().begin(), file.output->notes().end());
      end(file, done ? Outcome::done : Outcome::unfinished);
    } catch (const std::exception&) {
      fail(file, std::current_exception());
    }
  }

  void end(const OpenFile& file, Outcome outcome) {
    tally_.file(file.number).seconds = seconds_between(file.begin, Clock::now());
    tally_.end_file(file.number, outcome);
  }

  // Progress is kept where the fault is not the file's own, and the same command may yet succeed.
  void fail(OpenFile& file, const std::exception_ptr& error) {
    const double seconds = seconds_between(file.begin, Clock::now());
    const bool is_much = file.output->resumed() || seconds > seconds_worth_keeping;
    if (error_is<DeviceError>(error) || (error_is<DiskFullError>(error) && is_much)) {
      file.output->suspend();
    } else {
      file.output->discard();
    }
    tally_.file(file.number).seconds = seconds;
    tally_.fail_file(file.number, error);
  }

  const Batch& batch_;
  const JobHooks& hooks_;
  Tally& tally_;

  std::mutex queue_mutex_;
  Index next_number_ = 0;
  bool all_taken_ = false;
  std::deque<Index> busy_;  // outputs that another run was writing
  std::optional<Clock::time_point> first_refusal_;

  std::once_flag devices_started_;
  Devices devices_;
  std::optional<Worker> opening_;
  WaitingPool syncing_{syncs_at_once};  // last, as its chores use the other members
};

}  // namespace

JobReport run_batch(const Batch& batch, const JobHooks& hooks) {
  Tally tally(batch.files(), hooks);
  std::optional<RunReport> run;
  const auto poll = [&] {
    try {
      if (hooks.keep_going && !tally.stopping() && !hooks.keep_going(tally.progress()))
        tally.stop();
    } catch (...) {
      tally.stop(std::current_exception());
    }
  };
  try {
    run_polling([&] { run = BatchRun(batch, hooks, tally).run(); }, poll);
  } catch (const std::exception&) {
    tally.stop(std::current_exception());
  }
  return std::move(tally).finish(std::move(run));
}

void write_reports(const JobReport& report, const Options& options) {
  if (!options.report.empty()) write_text_file(options.report, report_json(report));
  if (!options.trace.empty()) {
    write_text_file(options.trace, trace_json(report.run.value_or(RunReport{})));
  }
}

JobReport run_job(const Job& job, const JobHooks& hooks) {
  const Clock::time_point begin = Clock::now();
  JobReport report = run_batch(Batch(job), hooks);
  report.time.begin = begin;
  try {
    write_reports(report, job.options);
  } catch (const Error&) {
    if (!report.fatal) report.fatal = std::current_exception();
  }
  return report;
}

}  // namespace halotile
