#pragma once

#include <exception>
#include <map>
#include <mutex>
#include <string>

#include "apps/job/run_job.hpp"

namespace halotile {

// Text from files and their names, with control characters other than a line end made visible.
std::string printable(std::string_view text);

void print_error(const std::exception_ptr& error);
int exit_status(const std::exception_ptr& error);

// Tells the user on standard error how work is going: by a bar on a terminal, and elsewhere by a
// plain line now and then. Any thread may use it.
class Console {
 public:
  explicit Console(bool quiet);
  ~Console();

  // Shows the progress, and returns false once a signal has asked the process to stop.
  KeepGoing keep_going();
  // That, and the notes and errors of files as they end. The console must outlive the hooks.
  JobHooks hooks();

  // Neither is printed under --quiet.
  void say(const std::string& line);
  void note(const std::string& text);

  // Prints the summary of a job that ran with `hooks`, and gives its exit status.
  int finish(const JobReport& report);

 private:
  void show(const JobProgress& progress);
  void file_ended(const FileReport& file);
  void complain(const std::exception_ptr& error);
  void erase_bar();

  const bool quiet_;
  const bool on_terminal_;
  std::recursive_mutex mutex_;
  const Clock::time_point begin_ = Clock::now();
  Clock::time_point last_line_ = begin_;
  // The last moment at which no pixel was done. The rate counts from there, not from the start.
  Clock::time_point still_idle_ = begin_;
  bool bar_shown_ = false;
  std::map<std::string, Index> files_with_note_;
  bool fatal_shown_ = false;
};

}  // namespace halotile
