#pragma once

#include "apps/scale/scale.hpp"

namespace halotile {

// What `scale` runs on the first so many devices of a team.
class Workload {
 public:
  virtual ~Workload() = default;

  // These concern this process alone, and need no device.
  virtual void check_report(const std::filesystem::path& path) const = 0;  // as a Batch does
  virtual bool uses_fft() const = 0;
  virtual Index input_bytes_per_pixel() const = 0;
  virtual std::filesystem::path storage_folder() const = 0;

  // The whole team calls the rest, and `start` first. The pool must outlive the runs.
  virtual void start(const DevicePool& pool, Index most_devices) = 0;
  virtual RunReport run(Index devices) = 0;
  // A hash of results that are the same for any number of devices, under weak scaling too.
  virtual std::uint64_t digest(Index devices) = 0;
  virtual std::string description() const = 0;
};

// The arguments must outlive the workload. Throws if the job or a step is wrong.
std::unique_ptr<Workload> make_workload(const ScaleRequest& request, Team& team,
                                        const std::function<bool()>& keep_going);

}  // namespace halotile
