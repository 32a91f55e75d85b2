#include "engine/ledger.hpp"

namespace halotile {
namespace {

constexpr std::array device_stages{Stage::upload, Stage::compute, Stage::download};
constexpr std::size_t spans_remembered = 256;

}  // namespace

void BusyTime::add(TimeSpan span) {
  if (span.end <= span.begin) return;
  const auto first = std::ranges::lower_bound(recent_, span.begin, {}, &TimeSpan::end);
  auto last = first;
  for (; last != recent_.end() && last->begin <= span.end; ++last) {
    seconds_ -= last->seconds();
    span = {std::min(span.begin, last->begin), std::max(span.end, last->end)};
  }
  seconds_ += span.seconds();
  recent_.insert(recent_.erase(first, last), span);
  if (recent_.size() > 2 * spans_remembered) {
    recent_.erase(recent_.begin(), recent_.begin() + spans_remembered);
  }
}

Ledger::Ledger(std::span<const DeviceLimits> devices, bool keep_trace)
    : keep_trace_(keep_trace), accounts_(devices.size()) {
  report_.time.begin = Clock::now();
  for (const DeviceLimits& device : devices) report_.devices.push_back({device.name, "buffer"});
}

void Ledger::add(Stage stage, TimeSpan span) {
  host_busy_[stage].add(span);
  slot_seconds_[stage] += span.seconds();
}

void Ledger::add(const TileRecord& tile) {
  const TileTrace& trace = tile.trace;
  DeviceAccount& account = accounts_[trace.device];
  DeviceReport& device = report_.devices[trace.device];
  for (const Stage stage : {Stage::read, Stage::write}) add(stage, trace.stages[stage]);
  for (const Stage stage : device_stages) account.busy[stage].add(trace.stages[stage]);
  slot_seconds_[Stage::compute] += tile.device_seconds;

  device.pixels += trace.box.volume();
  if (tile.used_image) device.upload = "image";
  if (++device.tiles == 1) {
    account.first_pixels = device.pixels;
    for (const Stage s : device_stages) account.first_seconds[s] = account.busy[s].seconds();
  } else {
    double slowest = 0;
    for (const Stage stage : device_stages) {
      slowest = std::max(slowest, account.busy[stage].seconds() - account.first_seconds[stage]);
    }
    if (slowest > 0) account.rate = (device.pixels - account.first_pixels) / slowest;
    account.seconds_on_device += tile.device_seconds;
    account.seconds_on_host +=
        trace.stages[Stage::read].seconds() + trace.stages[Stage::write].seconds();
  }
  report_.pixels += trace.box.volume();
  report_.nodata_pixels += tile.nodata_pixels;
  if (keep_trace_) report_.trace.push_back(trace);
}

bool Ledger::is_saturated(int device) const {
  return accounts_[device].seconds_on_device > accounts_[device].seconds_on_host;
}

RunReport Ledger::finish() {
  report_.time.end = Clock::now();
  PerStage<double>& busy = report_.busy_seconds;
  for (const Stage stage : {Stage::read, Stage::write}) busy[stage] = host_busy_[stage].seconds();
  for (std::size_t i = 0; i < accounts_.size(); ++i) {
    report_.devices[i].busy_seconds = accounts_[i].busy[Stage::compute].seconds();
    for (const Stage stage : device_stages) {
      busy[stage] += accounts_[i].busy[stage].seconds() / accounts_.size();
    }
  }
  // Slots pile up in front of the slowest stage. Busy time alone would mislead, because sixteen
  // threads can read at once and only one tile can cross the bus.
  constexpr std::array slot_stages{Stage::read, Stage::compute, Stage::write};
  report_.bottleneck =
      std::ranges::max(slot_stages, {}, [&](Stage stage) { return slot_seconds_[stage]; });
  if (report_.bottleneck == Stage::compute) {
    report_.bottleneck = std::ranges::max(device_stages, {}, [&](Stage s) { return busy[s]; });
  }
  return std::move(report_);
}

}  // namespace halotile
