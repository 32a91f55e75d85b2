#include "apps/mpi/reports.hpp"

#include <fmt/core.h>

namespace halotile {
namespace {

Json pack_span(TimeSpan span, Clock::time_point origin) {
  return Json::array({(span.begin - origin).count(), (span.end - origin).count()});
}

TimeSpan unpack_span(const Json& packed, Clock::time_point origin) {
  return {origin + Clock::duration(packed[0].get<Index>()),
          origin + Clock::duration(packed[1].get<Index>())};
}

Json pack_run(const RunReport& run, const World& world, Clock::time_point origin) {
  Json devices = Json::array();
  for (const DeviceReport& device : run.devices) {
    const std::string name =
        fmt::format("rank {} on {}: {}", world.rank(), world.host(), device.name);
    devices.push_back(
        Json::array({name, device.upload, device.tiles, device.pixels, device.busy_seconds}));
  }
  Json trace = Json::array();
  for (const TileTrace& tile : run.trace) {
    Json spans;
    for (const TimeSpan& span : tile.stages.values) spans.push_back(pack_span(span, origin));
    trace.push_back(Json::array({tile.device, tile.slot, pack_box(tile.box), spans}));
  }
  return {{"time", pack_span(run.time, origin)},
          {"pixels", run.pixels},
          {"nodata", run.nodata_pixels},
          {"busy", run.busy_seconds.values},
          {"bottleneck", run.bottleneck},
          {"devices", devices},
          {"trace", trace}};
}

}  // namespace

Json pack_box(const Box& box) {
  return {box.x.begin, box.x.end, box.y.begin, box.y.end, box.frames.begin, box.frames.end};
}

Box unpack_box(const Json& packed) {
  return {{packed[0], packed[1]}, {packed[2], packed[3]}, {packed[4], packed[5]}};
}

Json pack_file(const FileReport& file, const World& world) {
  return Json::array({file.input, file.output, file.outcome, world.pack_error(file.error),
                      file.pixels, file.resumed_pixels, file.nodata_pixels, file.seconds,
                      file.notes});
}

FileReport unpack_file(const Json& packed) {
  return {packed[0], packed[1], packed[2], unpack_error(packed[3]), packed[4], packed[5],
          packed[6], packed[7], packed[8]};
}

void append_run(std::optional<RunReport>& all, const RunReport& later) {
  if (!all) {
    all = later;
    return;
  }
  if (later.pixels > all->pixels) all->bottleneck = later.bottleneck;
  all->time.end = later.time.end;
  all->pixels += later.pixels;
  all->nodata_pixels += later.nodata_pixels;
  for (const Stage stage : all_stages) all->busy_seconds[stage] += later.busy_seconds[stage];
  for (std::size_t i = 0; i < later.devices.size(); ++i) {
    DeviceReport& device = all->devices[i];
    if (later.devices[i].tiles > 0) device.upload = later.devices[i].upload;
    device.tiles += later.devices[i].tiles;
    device.pixels += later.devices[i].pixels;
    device.busy_seconds += later.devices[i].busy_seconds;
  }
  all->trace.insert(all->trace.end(), later.trace.begin(), later.trace.end());
}

std::optional<RunReport> join_runs(const World& world, const std::optional<RunReport>& own,
                                   Clock::time_point origin) {
  const bool ran = own && !own->devices.empty();
  std::vector<Json> runs = world.gather_all(ran ? pack_run(*own, world, origin) : Json());
  std::erase(runs, nullptr);
  if (runs.empty()) return std::nullopt;
  RunReport all{.time = unpack_span(runs.front()["time"], origin)};
  PerStage<Index> pixels_held_back;
  for (const Json& run : runs) {
    const TimeSpan time = unpack_span(run["time"], origin);
    all.time = {std::min(all.time.begin, time.begin), std::max(all.time.end, time.end)};
    all.pixels += run["pixels"].get<Index>();
    all.nodata_pixels += run["nodata"].get<Index>();
    pixels_held_back[run["bottleneck"]] += run["pixels"].get<Index>();
    for (std::size_t i = 0; i < all_stages.size(); ++i) {
      all.busy_seconds.values[i] += run["busy"][i].get<double>() / runs.size();
    }
    for (const Json& tile : run["trace"]) {
      TileTrace trace{static_cast<int>(all.devices.size()) + tile[0].get<int>(), tile[1],
                      unpack_box(tile[2])};
      for (std::size_t i = 0; i < all_stages.size(); ++i) {
        trace.stages.values[i] = unpack_span(tile[3][i], origin);
      }
      all.trace.push_back(trace);
    }
    for (const Json& device : run["devices"]) {
      all.devices.push_back({device[0], device[1], device[2], device[3], device[4]});
    }
  }
  all.bottleneck =
      std::ranges::max(all_stages, {}, [&](Stage stage) { return pixels_held_back[stage]; });
  return all;
}

}  // namespace halotile
