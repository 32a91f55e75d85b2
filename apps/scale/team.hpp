#pragma once

#include "apps/job/run_job.hpp"

namespace halotile {

// The devices of all processes, numbered in one row, as one process sees them.
struct DevicePool {
  std::vector<std::string> names;  // of all
  Index first = 0;                 // the number of this process's first device
  Devices own;
  std::string note;  // for the user, if devices were left out

  Index size() const { return std::ssize(names); }
  // This process's among the first `count`, by their numbers and as devices.
  Interval own_numbers(Index count) const {
    return intersect(Interval{first, first + std::ssize(own)}, {0, count});
  }
  Devices own_among(Index count) const {
    return {own.begin(), own.begin() + own_numbers(count).size()};
  }
};

// The processes whose devices are measured. All of them make the same calls in the same order, and
// an exception in one is thrown in all.
class Team {
 public:
  virtual ~Team() = default;

  // The first process, which speaks to the user.
  virtual bool leads() const = 0;

  // Gives devices of one kind only if `uses_fft`. May narrow `options` to this process's share of
  // its machine.
  virtual DevicePool open_devices(Options& options, const std::function<bool()>& uses_fft) = 0;

  // The sum, modulo 2^64, of what `work` gives in each process.
  virtual std::uint64_t sum(const std::function<std::uint64_t()>& work) = 0;

  // Starts `work` in all processes at once, and joins the reports.
  virtual RunReport run_together(const std::function<RunReport()>& work) = 0;

  // Runs a job on the devices that each process brings. Throws unless it is done.
  virtual RunReport run_job(const Job& job, const Devices& devices,
                            const KeepGoing& keep_going) = 0;
};

// This process alone.
std::unique_ptr<Team> make_solo_team();

// Throws unless every file was done. The result's time is the whole job's.
RunReport finished_run(const JobReport& report);

}  // namespace halotile
