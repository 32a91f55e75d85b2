#include "apps/mpi/rank_devices.hpp"

#include "apps/job/device_kinds.hpp"
#include "apps/job/values.hpp"
#include "engine/device.hpp"
#include "engine/host.hpp"

namespace halotile {
namespace {

// Ranks that see the same GPUs take them in turn, and double up only if there are too few. Each
// keeps the CPU, which for it means its own cores.
void share_gpus(const World& world, Options& options) {
  std::vector<DeviceInfo> selected;
  const std::vector<Json> seen = world.agree([&] {
    selected = selected_devices(options.for_devices());
    Json gpus = Json::array();
    for (const DeviceInfo& device : selected) {
      if (device.kind != "cpu") gpus.push_back(device.pci_address + device.name);
    }
    return gpus;
  });
  const Index gpus = std::ssize(seen[world.rank()]);
  if (gpus == 0) return;
  std::vector<int> rivals = world.neighbours();
  std::erase_if(rivals, [&](int rank) { return seen[rank] != seen[world.rank()]; });
  const Index turn = std::ranges::find(rivals, world.rank()) - rivals.begin();
  const Index hands = std::min(gpus, std::ssize(rivals));
  options.devices.clear();
  for (Index gpu = 0; const DeviceInfo& device : selected) {
    if (device.kind != "cpu" && gpu++ % hands != turn % hands) continue;
    options.devices += fmt::format("{}{}", options.devices.empty() ? "" : ",", device.index);
  }
}

}  // namespace

// A launcher may have given each rank cores of its own, or the same ones to several.
void share_host(const World& world, Options& options) {
  const std::vector<int> own = own_cores();
  const std::vector<Json> all = world.gather_all(own);
  const Index rivals = std::max<Index>(
      1, std::ranges::count_if(world.neighbours(), [&](int rank) {
        return std::ranges::find_first_of(own, all[rank].get<std::vector<int>>()) != own.end();
      }));
  const auto neighbours = static_cast<int>(world.neighbours().size());
  Index threads = ceil_div(allowed_cores(), rivals);
  if (options.devices.starts_with("cpu/")) {
    const Index parts =
        ceil_div(parse_integer(split_fields(options.devices, "/").back()), neighbours);
    options.devices = fmt::format("cpu/{}", parts);
    threads = std::max(threads, parts);
  }
  if (!options.threads && threads < allowed_cores()) options.threads = static_cast<int>(threads);
  if (!options.memory && default_memory_budget(neighbours) < default_memory_budget()) {
    options.memory = default_memory_budget(neighbours);
  }
}

DevicePool open_rank_devices(const World& world, Options options,
                             const std::function<bool()>& uses_fft) {
  share_gpus(world, options);
  DevicePool pool;
  const std::string model = world
                                .agree([&] {
                                  pool.own = open_devices(options.for_devices());
                                  return kind_for_fft(pool.own).model;
                                })
                                .front();
  const auto differs = [&](const auto& device) { return device->limits().model != model; };
  const std::vector<Json> conflicts =
      world.agree([&] { return std::ranges::any_of(pool.own, differs) && uses_fft(); });
  if (std::ranges::count(conflicts, Json(true)) > 0) {
    std::erase_if(pool.own, differs);
    pool.note = one_kind_note(model);
  }
  std::vector<std::string> names;
  for (const auto& device : pool.own) names.push_back(device->limits().name);
  for (int rank = 0; const Json& theirs : world.gather_all(names)) {
    if (rank++ == world.rank()) pool.first = pool.size();
    pool.names.insert(pool.names.end(), theirs.begin(), theirs.end());
  }
  return pool;
}

}  // namespace halotile
