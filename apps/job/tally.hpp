#pragma once

#include <atomic>
#include <map>
#include <mutex>

#include "apps/job/run_job.hpp"

namespace halotile {

// What a running batch has come to, and whether it is to go on. Any thread may use it.
class Tally {
 public:
  Tally(const FileList& files, const JobHooks& hooks);

  // A file's row belongs to whoever works on that file, until `end_file`.
  FileReport& file(Index number) { return report_.files.at(number); }
  void begin_file(Index number, Index pixels_to_compute);
  void end_file(Index number, Outcome outcome);
  // A full disk or a failed device also ends the job.
  void fail_file(Index number, const std::exception_ptr& error);
  void note(const std::string& text);

  void count_pixels(Index so_far) { pixels_ = so_far; }
  JobProgress progress();

  // Without an error, it was the caller's wish.
  void stop(const std::exception_ptr& error = nullptr);
  bool stopping() const { return stopping_; }

  JobReport finish(std::optional<RunReport> run) &&;

 private:
  const JobHooks& hooks_;
  std::mutex mutex_;
  JobReport report_;
  Index files_begun_ = 0;
  std::map<Index, Index> open_files_;  // with the pixels that each has announced
  Index files_ended_ = 0;
  double pixels_announced_ = 0;
  std::atomic<Index> pixels_ = 0;
  std::atomic<bool> stopping_ = false;
};

}  // namespace halotile
