#pragma once

#include <cstdint>
#include <span>

#include "engine/geometry.hpp"

namespace halotile {

// How the byte planes of a block lie: each in turn has a segment, until the block ends.
struct BytePlanes {
  Index count = 1;
  Index segment_bytes = 0;
  Index row_distance = 0;  // from a byte to that of the pixel below
};

// Writes a zlib stream into `out`, which has room for `encoded_bound`, and gives its size.
Index deflate(std::span<const std::uint8_t> bytes, BytePlanes planes, std::span<std::uint8_t> out);

}  // namespace halotile
