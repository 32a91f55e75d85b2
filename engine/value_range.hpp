#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "engine/pixels.hpp"

namespace halotile {

// What is known about the pixels of a tile. It decides which passes are needed, never their result.
struct ValueRange {
  double low = 0;
  double high = 65535;
  // There may be nodata, and then `low` and `high` say nothing.
  bool nodata = false;

  double magnitude() const { return std::max(std::abs(low), std::abs(high)); }
};

// The exact range of uint16 or float32 pixels.
ValueRange measure_range(const PixelView& pixels, std::optional<std::uint16_t> nodata);

// Counts the nodata pixels of a float32 or int32 result.
Index count_nodata(const PixelView& result);

}  // namespace halotile
