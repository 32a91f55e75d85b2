#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <set>
#include <thread>

#include "apps/job/run_job.hpp"
#include "apps/mpi/world.hpp"

namespace halotile {

// Where the ranks of one job draw their work and tell how it goes. The root keeps it, on a thread
// of its own, so it must last there until no rank asks any more. Any thread of any rank may use it.
class Desk {
 public:
  // Files that end are passed to the root's `hooks`.
  Desk(const World& world, const JobHooks& hooks);
  ~Desk();

  // The next of 0, 1, 2... in a queue, or nothing once that is closed or the job is stopped.
  std::optional<Index> draw(Index queue);
  void close(Index queue);

  // Posts this rank's progress and asks its `keep_going`, which sees that of all ranks on the root.
  // Tells whether the job goes on. If one rank says no, it stops for all.
  bool keep_going(const JobProgress& own);

  // An error that ends a job stops it for all ranks.
  void file_ended(const FileReport& file);
  void stop();
  // What a rank has found in its part of an input, to be told when the file ends.
  void add_notes(const std::string& output, const std::vector<std::string>& notes);

  // On the root: the files that have ended, by their output.
  std::map<std::string, FileReport> take_files();

 private:
  Json ask(const Json& question);
  Json reply(int rank, const Json& question);
  JobProgress total_progress();

  const World& world_;
  const JobHooks& hooks_;
  std::mutex mutex_;

  std::map<Index, std::optional<Index>> queues_;  // the next number, or nothing if closed
  std::vector<JobProgress> progress_;             // by rank
  std::map<std::string, FileReport> files_;
  std::map<std::string, std::set<std::string>> notes_;  // by output
  bool stopped_ = false;
  std::atomic<bool> closed_ = false;
  std::thread clerk_;
};

}  // namespace halotile
