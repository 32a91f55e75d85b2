#include "engine/plan.hpp"

#include <numeric>

#include "engine/error.hpp"
#include "engine/host.hpp"
#include "engine/staging.hpp"

namespace halotile {
namespace {

// A tile of this many pixels stays in a CPU's last cache from read to write. A GPU needs more
// before its transfers take longer than the calls that start them.
constexpr Index cpu_target_pixels = Index{1} << 18;
constexpr Index gpu_target_pixels = Index{1} << 21;
// A file takes the rows of a panel three times slower than a band, so bands may grow to this.
constexpr Index largest_band_pixels = Index{1} << 23;
// Each row of a panel takes a call to read and one to write.
constexpr Index shortest_panel = 1024;
// Under a tight budget, tiles shrink to this before slots are given up.
constexpr Index modest_pixels = Index{1} << 16;
// Tiles smaller than this would turn a run of seconds into one of hours, so it is refused instead.
constexpr Index least_pixels = Index{1} << 12;

// Of the sizes that cut `total` into as many pieces as `size` does, the most even one.
Index even_out(Index size, Index total, Index unit) {
  return round_up(ceil_div(total, ceil_div(total, size)), unit);
}

class Planner {
 public:
  Planner(const Task& task, std::span<const DeviceLimits> devices)
      : task_(task),
        source_(task.source->layout()),
        filter_(task.filter->traits()),
        devices_(devices) {
    const Shape block = task.sink->block();
    unit_ = {round_up(filter_.block.width, block.width),
             round_up(filter_.block.height, block.height), block.frames};
    // Where the sink allows it, the grid follows the filter's blocks and not the output's corner.
    offset_ = {block.width == 1 ? task.region.x.begin % unit_.width : 0,
               block.height == 1 ? task.region.y.begin % unit_.height : 0};
    all_ = {round_up(task.region.x.size() + offset_.width, unit_.width),
            round_up(task.region.y.size() + offset_.height, unit_.height),
            round_up(source_.shape.frames, unit_.frames)};
  }

  Shape rounded(Shape tile) const {
    return {round_up(std::clamp<Index>(tile.width, 1, all_.width), unit_.width),
            round_up(std::clamp<Index>(tile.height, 1, all_.height), unit_.height),
            round_up(std::clamp<Index>(tile.frames, 1, all_.frames), unit_.frames)};
  }

  // Runs of whole frames if those are small, else bands of whole rows, else panels.
  Shape preferred_tile() const {
    const Index chunk_frames = source_.chunk_bytes > 0 ? source_.chunk.frames : 1;
    const Index frames = rounded({1, 1, chunk_frames}).frames;
    const bool on_cpus = std::ranges::all_of(devices_, &DeviceLimits::is_host);
    const Index area =
        std::max<Index>((on_cpus ? cpu_target_pixels : gpu_target_pixels) / frames, 1);
    if (all_.extent().area() <= area) {
      const Index padded_area = input_extents(all_).front().area();
      return rounded({all_.width, all_.height, frames * (area / padded_area)});
    }
    // Rows of the halo are read once more for each band.
    const Index halo_rows = input_extents(unit_).front().height - unit_.height;
    const Index worthwhile_rows = std::max(4 * halo_rows, std::min<Index>(6 * halo_rows, 128));
    const Index least_rows = std::max<Index>(filter_.block.height > 1 ? 1 : worthwhile_rows, 16);
    Shape tile = rounded({all_.width, std::max(area / all_.width, least_rows), frames});
    tile.height = even_out(tile.height, all_.height, unit_.height);
    const Index widest = std::max(largest_band_pixels / frames / tile.height, tile.height);
    tile.width = even_out(std::min(widest, all_.width), all_.width, unit_.width);
    return tile;
  }

  // Where only tiles keep cores busy, each slot is to get a few, and one even if that takes panels.
  Shape for_every_slot(Shape tile) const {
    Index slots = 0;
    for (const DeviceLimits& device : devices_) slots += device.computes_in_slot ? device.slots : 0;
    while (slots > 1 && tile.volume() >= 2 * modest_pixels) {
      const Shape lower = rounded(
          {tile.width, tile.height / (tile.frames > unit_.frames ? 1 : 2), tile.frames / 2});
      const Shape narrower = rounded({tile.width / 2, tile.height, tile.frames});
      // Bands that are mostly halo would only make more work.
      const bool may_lower =
          lower != tile && input_extents(lower).front().height <= 2 * lower.height;
      const bool may_narrow = narrower != tile && narrower.width >= shortest_panel;
      if (may_lower && count_tiles(tile) < 3 * slots) {
        tile = lower;
      } else if (may_narrow && count_tiles(tile) < slots) {
        tile = narrower;
      } else {
        break;
      }
    }
    return tile;
  }

  // Halves the frames, or else the side that keeps the halo's share lowest while rows stay long.
  std::optional<Shape> smaller(Shape tile) const {
    if (tile.frames > unit_.frames) return rounded({tile.width, tile.height, tile.frames / 2});
    const Shape narrower = rounded({tile.width / 2, tile.height, tile.frames});
    const Shape lower = rounded({tile.width, tile.height / 2, tile.frames});
    if (narrower == tile) return lower == tile ? std::nullopt : std::optional(lower);
    return lower == tile || tile.width > 32 * tile.height ? narrower : lower;
  }

  Shape within_device_limits(Shape tile) const {
    for (const DeviceLimits& device : devices_) {
      tile = within_image_limit(tile, device.largest_input);
      while (4 * input_extents(tile).front().area() * tile.frames + overrun_bytes >
                 device.largest_buffer ||
             buffers(tile, true).total() > device.memory / 2 / device.slots) {
        const std::optional<Shape> next = smaller(tile);
        if (!next) break;
        tile = *next;
      }
    }
    return tile;
  }

  // `cache_limit` cuts the caches down, though never below one chunk.
  TilePlan plan(Shape tile, int slots_per_device, Index cache_limit) const {
    const auto hosts = std::ranges::count_if(devices_, &DeviceLimits::is_host);
    TilePlan plan{.tile = tile, .grid_offset = offset_, .slots_per_device = slots_per_device};
    plan.slot_buffers = buffers(tile, hosts > 0);
    const bool slots_fill_cores = std::ranges::all_of(devices_, [&](const DeviceLimits& device) {
      return device.computes_in_slot && device.slots <= slots_per_device;
    });
    const bool has_tiles_for_all = count_tiles(tile) >= count_slots(devices_, slots_per_device);
    plan.needs_helpers =
        all_.volume() > 2 * cpu_target_pixels && !(slots_fill_cores && has_tiles_for_all);
    const auto sides = std::ssize(filter_.side_inputs);
    const auto cache_for = [&](const SourceLayout& layout) {
      const Index wanted = wanted_cache(layout, tile, count_slots(devices_, slots_per_device));
      return std::max(layout.chunk_bytes, std::min(wanted, cache_limit / (1 + sides)));
    };
    plan.cache_bytes = cache_for(source_);
    for (const auto& side : filter_.side_inputs) {
      plan.side_cache_bytes = std::max(plan.side_cache_bytes, cache_for(side->layout()));
    }
    plan.shared_bytes =
        plan.cache_bytes + sides * plan.side_cache_bytes + hosts * filter_.shared_bytes;
    return plan;
  }

 private:
  Index count_tiles(Shape tile) const { return Grid(whole(all_), tile).size(); }

  // Where even the smallest tile would take most of an image, the device reads from a buffer.
  Shape within_image_limit(Shape tile, Extent limit) const {
    const Extent least = input_extents(unit_).front();
    if (2 * least.width > limit.width || 2 * least.height * unit_.frames > limit.height)
      return tile;
    while (tile.width > unit_.width && input_extents(tile).front().width > limit.width) {
      tile = rounded({tile.width / 2, tile.height, tile.frames});
    }
    const auto too_high = [&] {
      return input_extents(tile).front().height * tile.frames > limit.height;
    };
    while (tile.frames > unit_.frames && too_high()) {
      tile = rounded({tile.width, tile.height, tile.frames / 2});
    }
    while (tile.height > unit_.height && too_high()) {
      tile = rounded({tile.width, tile.height / 2, tile.frames});
    }
    return tile;
  }

  // The largest footprint among tiles at the edges, next to them and in the middle.
  std::vector<Extent> input_extents(Shape tile) const {
    const Rect& region = task_.region;
    const auto sample = [](Interval axis, Index offset, Index size, int which) {
      const Index last = ceil_div(axis.size() + offset, size) - 1;
      const Index cell = std::array{Index{0}, Index{1}, last / 2, last - 1, last}.at(which);
      const Index begin = axis.begin - offset + std::clamp<Index>(cell, 0, last) * size;
      return intersect({begin, begin + size}, axis);
    };
    std::vector<Extent> extents(1 + filter_.side_inputs.size());
    for (int which = 0; which < 5; ++which) {
      const auto rects =
          task_.filter->footprint({sample(region.x, offset_.width, tile.width, which),
                                   sample(region.y, offset_.height, tile.height, which)});
      for (std::size_t i = 0; i < rects.size(); ++i) {
        extents[i] = {std::max(extents[i].width, rects[i].x.size()),
                      std::max(extents[i].height, rects[i].y.size())};
      }
    }
    return extents;
  }

  SlotBuffers buffers(Shape tile, bool with_scratch) const {
    const auto bytes = [](Extent extent, Index frames, PixelType type) {
      const Index pixels = staging_pitch(extent.width, type) * extent.height * frames;
      return pixels * bytes_per_pixel(type) + overrun_bytes;
    };
    const std::vector<Extent> inputs = input_extents(tile);
    const Extent output{std::min(tile.width, task_.region.x.size()),
                        std::min(tile.height, task_.region.y.size())};
    SlotBuffers all{{with_scratch ? scratch_bytes(tile) : 0,
                     bytes(output, tile.frames, filter_.output),
                     bytes(inputs[0], tile.frames, source_.type)}};
    for (std::size_t i = 1; i < inputs.size(); ++i) {
      all.bytes.push_back(bytes(inputs[i], 1, filter_.side_inputs[i - 1]->layout().type));
    }
    return all;
  }

  Index scratch_bytes(Shape tile) const {
    const Index plane = 4 * input_extents(tile).front().area() * tile.frames;
    const bool has_pool = std::ranges::any_of(devices_, [](const DeviceLimits& device) {
      return device.is_host && !device.computes_in_slot;
    });
    const Index for_pool =
        has_pool ? std::min(filter_.scratch_bytes * allowed_cores(), cpu_scratch_limit) : 0;
    return filter_.scratch_planes * plane + std::max(filter_.scratch_bytes, for_pool);
  }

  // Enough to keep each chunk from the first tile that needs it until the last one has passed.
  Index wanted_cache(const SourceLayout& layout, Shape tile, int slots) const {
    if (layout.chunk_bytes == 0) return 0;
    const Shape chunk = layout.chunk;
    const Extent input = input_extents(tile).front();
    const Index bands = ceil_div(slots, ceil_div(all_.width, tile.width));
    const Index columns = std::min(ceil_div(all_.width + input.width - tile.width, chunk.width) + 1,
                                   ceil_div(layout.shape.width, chunk.width));
    const Index rows = ceil_div(bands * tile.height + input.height, chunk.height) + bands + 1;
    const Index layers = ceil_div(std::min(tile.frames, layout.shape.frames), chunk.frames);
    return columns * rows * layers * layout.chunk_bytes;
  }

  const Task& task_;
  const SourceLayout& source_;
  const FilterTraits& filter_;
  std::span<const DeviceLimits> devices_;
  Shape unit_;  // every tile is a multiple of this
  Extent offset_;
  Shape all_;  // the tile that covers everything
};

}  // namespace

Index SlotBuffers::total() const { return std::reduce(bytes.begin(), bytes.end()); }

SlotBuffers SlotBuffers::grown_to(const SlotBuffers& other) const {
  SlotBuffers grown = *this;
  grown.bytes.resize(std::max(bytes.size(), other.bytes.size()));
  for (std::size_t i = 0; i < other.bytes.size(); ++i) {
    grown.bytes[i] = std::max(grown.bytes[i], other.bytes[i]);
  }
  return grown;
}

int count_slots(std::span<const DeviceLimits> devices, int per_device) {
  int slots = 0;
  for (const DeviceLimits& device : devices) slots += std::min(device.slots, per_device);
  return slots;
}

TilePlan plan_tiles(const Task& task, std::span<const DeviceLimits> devices,
                    std::optional<Extent> wanted_tile, Index budget) {
  const Planner planner(task, devices);
  Shape tile = planner.for_every_slot(planner.preferred_tile());
  if (wanted_tile) {
    const bool whole_frames =
        wanted_tile->width >= task.region.x.size() && wanted_tile->height >= task.region.y.size();
    tile =
        planner.rounded({wanted_tile->width, wanted_tile->height, whole_frames ? tile.frames : 1});
  }
  tile = planner.within_device_limits(tile);

  // Give up what costs least first: large tiles, then slots, then modest tiles, then caches.
  int slots = std::ranges::max(devices, {}, &DeviceLimits::slots).slots;
  Index cache_limit = budget / 2;
  while (true) {
    TilePlan plan = planner.plan(tile, slots, cache_limit);
    const Index needed =
        count_slots(devices, slots) * plan.slot_buffers.total() + plan.shared_bytes;
    if (needed <= budget) return plan;
    const std::optional<Shape> smaller = planner.smaller(tile);
    if (smaller && tile.volume() > (slots > 1 ? modest_pixels : least_pixels)) {
      tile = *smaller;
    } else if (slots > 1) {
      --slots;
    } else if (cache_limit > 0) {
      cache_limit /= 2;
    } else {
      throw Error("the smallest tile and its buffers do not fit in {} of memory; use --memory {}",
                  format_memory(budget), format_memory(needed));
    }
  }
}

}  // namespace halotile
