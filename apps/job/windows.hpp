#pragma once

#include <cstdint>
#include <vector>

#include "engine/geometry.hpp"

namespace halotile {

// The windows of an output in which faults are likeliest to show, about `budget` pixels in all:
// its corners, its edges, a cross that meets every seam between tiles, and random ones.
std::vector<Box> sample_windows(Shape output, Index budget, std::uint64_t seed);

}  // namespace halotile
