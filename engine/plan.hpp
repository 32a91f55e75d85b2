#pragma once

#include <span>

#include "engine/device.hpp"
#include "engine/run.hpp"

namespace halotile {

// The sizes of a slot's buffers in host memory. Each grows on its own, and none shrinks.
struct SlotBuffers {
  std::vector<Index> bytes;  // scratch, the output, then the inputs

  Index total() const;
  SlotBuffers grown_to(const SlotBuffers& other) const;
};

// How one task is cut into tiles, and the host memory that this takes.
struct TilePlan {
  Shape tile;
  // The tile grid has a corner this far before the output's first pixel.
  Extent grid_offset{0, 0};
  int slots_per_device = 1;  // at most
  // Codecs gain from more cores than the slots' own: there is enough to do, and some may be idle.
  bool needs_helpers = true;
  SlotBuffers slot_buffers;
  Index cache_bytes = 0;       // the source's
  Index side_cache_bytes = 0;  // each side input's
  Index shared_bytes = 0;      // all caches, and what the filter keeps on CPU devices
};

// Throws an Error that names the memory needed if no plan fits `budget`.
TilePlan plan_tiles(const Task& task, std::span<const DeviceLimits> devices,
                    std::optional<Extent> wanted_tile, Index budget);

// The slots of all devices together, when each may use at most `per_device`.
int count_slots(std::span<const DeviceLimits> devices, int per_device);

}  // namespace halotile
