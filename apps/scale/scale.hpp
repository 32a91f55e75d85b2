#pragma once

#include "apps/scale/limits.hpp"
#include "apps/scale/team.hpp"

namespace halotile {

struct ScaleRequest {
  // Without inputs, its steps run on a test scan in memory.
  Job job;
  Extent size{9216, 7824};
  // How many times that scan is filtered in one run; under weak scaling, by each device. If not
  // set, as often as one device needs for a steady figure.
  std::optional<Index> scans;
  bool weak = false;
  Index repeats = 5;
  std::vector<Index> counts;  // of devices, besides 1; chosen if empty
  // Where scratch files go. If empty: beside the job's outputs, or else the current folder.
  std::filesystem::path scratch;
  std::vector<std::filesystem::path> result_files;  // only checked: they must replace no input
};

// The timed runs on one number of devices.
struct ScaleRun {
  Index devices = 1;
  std::vector<double> samples;  // seconds, in ascending order
  RunReport median;             // the run in the middle
  double speedup = 1;           // in pixels a second, over one device
  bool same_bits = true;        // as on one device

  double seconds() const { return median.time.seconds(); }
  double pixels_per_second() const { return median.pixels / seconds(); }
  double efficiency() const { return speedup / devices; }
};

struct ScaleResult {
  std::string workload;  // in words
  bool weak = false;
  std::vector<std::string> devices;
  std::vector<ScaleRun> runs;  // the first is on one device
  // Pixels a second that the first device takes if nothing keeps it waiting.
  double device_rate = 0;
  std::vector<Limit> limits;  // of the leading process's machine
  std::vector<std::string> notes;

  double devices_fed(const Limit& limit) const {
    return limit.bytes_per_second / limit.bytes_per_pixel / device_rate;
  }
};

// Throws an Error once `keep_going` has returned false.
ScaleResult measure_scaling(ScaleRequest request, Team& team,
                            const std::function<bool()>& keep_going);

}  // namespace halotile
