#pragma once

#include <memory>
#include <string>
#include <vector>

#include "engine/filter.hpp"
#include "engine/threads.hpp"
#include "engine/timeline.hpp"

namespace halotile {

// Kernels load whole vectors, so memory that they read goes on this far past its last pixel.
inline constexpr Index overrun_bytes = 512;

struct DeviceLimits {
  std::string name;
  int slots = 2;  // tiles under way at once
  // It computes on the host's cores and in the host's memory.
  bool is_host = false;
  // It has no threads of its own: each tile is computed by the thread of its slot, in the cache of
  // the core that has read it. Only several tiles can then keep several cores busy.
  bool computes_in_slot = false;
  Extent largest_input{Index{1} << 28, Index{1} << 28};  // its height counts all frames
  Index largest_buffer = Index{1} << 30;                 // bytes
  Index memory = Index{1} << 40;
  Cores cores;  // for its slots' threads, and so for the memory that they touch first; any, if none
  std::string model;  // equal for devices of one kind, and for the parts of one device
};

// One tile in staging memory, ready for a device.
struct StagedTile {
  struct Input {
    PixelView pixels;
    ValueRange range;
  };
  const Filter* filter = nullptr;
  std::vector<Input> inputs;  // as in the filter's footprint
  PixelView output;           // in the image's coordinates
};

struct TileOutcome {
  PerStage<TimeSpan> stages;
  bool may_hold_nodata = false;
  bool used_image = false;
};

// A place for one tile on a device, with the buffers that it takes there and on the host. One
// thread uses it at a time.
class Slot {
 public:
  virtual ~Slot() = default;

  // Host memory that the device reaches at full speed. `index` tells a tile's buffers apart, and
  // each call ends the life of what the last one with that index returned.
  virtual std::byte* staging(std::size_t index, Index bytes) = 0;

  // Whether a tile's output may be this memory, rather than staging.
  virtual bool can_fill(const PixelView& /*memory*/) const { return false; }

  // Uploads, computes and downloads, and returns when the output is on the host.
  virtual TileOutcome process(const StagedTile& tile) = 0;

  virtual void free_buffers() = 0;
};

// All that the scheduler sees of a device. Any thread may call it.
class Device {
 public:
  virtual ~Device() = default;

  virtual const DeviceLimits& limits() const = 0;

  // Letting go of the slot hands it back, with its buffers, for a later run.
  virtual std::shared_ptr<Slot> lend_slot() = 0;
};

}  // namespace halotile
