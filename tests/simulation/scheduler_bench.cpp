// Runs the real scheduler on simulated devices, with reads and writes that take no time.

#include <fmt/core.h>

#include <numeric>

#include "tests/simulation/simulation.hpp"

namespace halotile {
namespace {

constexpr Shape scan{9216, 7824, 1};
// Seconds for one scan on an H200.
constexpr double upload_seconds = 2.6e-3;
constexpr double download_seconds = 5.3e-3;
constexpr double light_compute_seconds = 0.2e-3;
constexpr double heavy_compute_seconds = 3e-3;

// The median time of five runs over a batch of scans, as a multiple of the time in which devices
// that never paused would do it.
double time_over_ideal(const std::vector<double>& speeds, double compute_seconds, int scans) {
  Devices devices;
  for (const double speed : speeds) {
    SimulatedDevice::Settings settings;
    settings.seconds_per_pixel[Stage::upload] = upload_seconds / speed / scan.volume();
    settings.seconds_per_pixel[Stage::compute] = compute_seconds / speed / scan.volume();
    settings.seconds_per_pixel[Stage::download] = download_seconds / speed / scan.volume();
    devices.push_back(std::make_shared<SimulatedDevice>(settings));
  }
  std::array<double, 5> seconds{};
  for (double& run : seconds) {
    run = run_tasks(devices, feed_of(std::vector(scans, blank_task(scan))), {}).time.seconds();
  }
  std::ranges::sort(seconds);
  return seconds[2] / (scans * download_seconds / std::reduce(speeds.begin(), speeds.end()));
}

double tiles_a_second() {
  Devices devices(8);
  for (auto& device : devices)
    device = std::make_shared<SimulatedDevice>(SimulatedDevice::Settings{});
  constexpr Extent tile{16, 16};
  const RunReport report = run_task(devices, blank_task(scan), {.tile = tile});
  return report.pixels / report.time.seconds() / tile.area();
}

}  // namespace
}  // namespace halotile

int main() {
  using namespace halotile;
  for (const double compute : {light_compute_seconds, heavy_compute_seconds}) {
    fmt::print("8 equal devices, {:.1f} ms of compute a scan, 256 scans: {:.1f}% busy\n",
               compute * 1e3, 100 / time_over_ideal(std::vector(8, 1.0), compute, 256));
  }
  for (const int scans : {1, 8, 32}) {
    fmt::print("speeds 1, 1, 4 and 10 (the H200), batch of {}: {:.1f}% over the ideal time\n",
               scans,
               100 * (time_over_ideal({0.1, 0.1, 0.4, 1}, heavy_compute_seconds, scans) - 1));
  }
  fmt::print("devices that take no time: {:.0f} tiles a second\n", tiles_a_second());
}
