#pragma once

#include <memory>
#include <span>
#include <vector>

#include "engine/border.hpp"
#include "engine/value_range.hpp"

namespace halotile {

class Workspace;
struct Plane;

// The cores that share a tile take no more `scratch_bytes` than this together, unless one needs it.
inline constexpr Index cpu_scratch_limit = Index{16} << 20;

// What the engine needs to know of a filter, whatever its steps are.
struct FilterTraits {
  Border border;
  PixelType output = PixelType::float32;
  // Tiles waste no work if they are whole cells of this grid, which is fixed to the image.
  Extent block{1, 1};
  // Images of one frame, such as a flat, that are read beside the input.
  std::vector<std::shared_ptr<Source>> side_inputs;
  // Working memory on a device: float planes as large as the input for each tile under way, bytes
  // for each core that works on one, and bytes that all tiles share.
  Index scratch_planes = 0;
  Index scratch_bytes = 0;
  Index shared_bytes = 0;
};

// The computation on one tile, for inputs of one size and type.
class Filter {
 public:
  virtual ~Filter() = default;

  virtual const FilterTraits& traits() const = 0;

  // The rectangle that `output` needs of the input, and then of each side input.
  virtual std::vector<Rect> footprint(const Rect& output) const = 0;

  // Enqueues the passes that fill `output` from planes that hold the footprint.
  virtual ValueRange apply(Workspace& workspace, std::span<const Plane> inputs,
                           const Plane& output) const = 0;
};

}  // namespace halotile
