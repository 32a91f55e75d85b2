#pragma once

#include <span>
#include <vector>

#include "engine/device.hpp"
#include "engine/run.hpp"

namespace halotile {

// The time that spans cover together, in bounded memory. Spans arrive roughly in order.
class BusyTime {
 public:
  void add(TimeSpan span);
  double seconds() const { return seconds_; }

 private:
  std::vector<TimeSpan> recent_;  // sorted and apart
  double seconds_ = 0;
};

// What happened to one tile.
struct TileRecord {
  TileTrace trace;
  double device_seconds = 0;  // from handing it over to having it back, waits included
  Index nodata_pixels = 0;
  bool used_image = false;
};

// The accounts of a run, from which come its report and each device's speed.
class Ledger {
 public:
  Ledger(std::span<const DeviceLimits> devices, bool keep_trace);

  void add(const TileRecord& tile);
  // Time that a slot spent on opening or finishing a task.
  void add(Stage stage, TimeSpan span);

  Index pixels() const { return report_.pixels; }
  // Pixels a second, or 0 until that is known.
  double rate(int device) const { return accounts_[device].rate; }
  // Whether its tiles spend longer on the device than in being read and written.
  bool is_saturated(int device) const;

  RunReport finish();

 private:
  struct DeviceAccount {
    PerStage<BusyTime> busy;
    // The first tile waits for programs to be built, so it says nothing about the rate.
    Index first_pixels = 0;
    PerStage<double> first_seconds;
    double rate = 0;
    double seconds_on_device = 0;
    double seconds_on_host = 0;
  };

  bool keep_trace_;
  RunReport report_;
  std::vector<DeviceAccount> accounts_;
  PerStage<BusyTime> host_busy_;
  PerStage<double> slot_seconds_;  // all device stages count as `compute`
};

}  // namespace halotile
