#pragma once

#include "engine/geometry.hpp"

namespace halotile {

// What a computation asks of the tile plan.
struct Needs {
  // It works on whole cells of this grid, which is fixed to the image. 1x1 unless it is an FFT.
  Extent block{1, 1};
  // Device memory, as in FilterTraits.
  Index scratch_planes = 0;
  Index scratch_bytes = 0;
  Index shared_bytes = 0;

  bool uses_fft() const { return block.area() > 1; }
};

// The needs of two computations that run one after the other.
constexpr Needs in_turn(const Needs& a, const Needs& b) {
  return {a.block.area() > b.block.area() ? a.block : b.block,
          std::max(a.scratch_planes, b.scratch_planes), std::max(a.scratch_bytes, b.scratch_bytes),
          a.shared_bytes + b.shared_bytes};
}

}  // namespace halotile
