#include "engine/value_range.hpp"

#include <bit>

namespace halotile {
namespace {

struct Extremes {
  std::int32_t low = std::numeric_limits<std::int32_t>::max();
  std::int32_t high = std::numeric_limits<std::int32_t>::min();
  bool marked = false;
};

// Maps a float's bits to an integer of the same order, and back. Unlike floats, integers compare in
// vector lanes, and NaNs end up beyond the infinities.
constexpr std::int32_t ordered(std::int32_t bits) { return bits ^ ((bits >> 31) & 0x7FFFFFFF); }

HALOTILE_VECTORIZED void scan_row(const float* row, Index count, Extremes& extremes) {
  std::int32_t low = extremes.low;
  std::int32_t high = extremes.high;
  for (Index x = 0; x < count; ++x) {
    const std::int32_t key = ordered(std::bit_cast<std::int32_t>(row[x]));
    low = std::min(low, key);
    high = std::max(high, key);
  }
  extremes = {low, high};
}

HALOTILE_VECTORIZED void scan_row(const std::uint16_t* row, Index count, std::uint16_t mark,
                                  Extremes& extremes) {
  std::uint16_t low = 65535;
  std::uint16_t high = 0;
  std::uint16_t least_difference = 65535;
  for (Index x = 0; x < count; ++x) {
    low = std::min(low, row[x]);
    high = std::max(high, row[x]);
    least_difference = std::min(least_difference, static_cast<std::uint16_t>(row[x] ^ mark));
  }
  extremes = {std::min<std::int32_t>(extremes.low, low),
              std::max<std::int32_t>(extremes.high, high),
              extremes.marked || least_difference == 0};
}

template <typename Pixel>
HALOTILE_VECTORIZED Index count_in_row(const Pixel* row, Index count, Pixel mark) {
  std::uint32_t found = 0;
  for (Index x = 0; x < count; ++x) {
    found += std::bit_cast<std::int32_t>(row[x]) == std::bit_cast<std::int32_t>(mark);
  }
  return found;
}

}  // namespace

ValueRange measure_range(const PixelView& pixels, std::optional<std::uint16_t> nodata) {
  Extremes extremes;
  const Index width = pixels.box.x.size();
  if (pixels.type == PixelType::uint16) {
    for_each_row(pixels.box, [&](Index y, Index frame) {
      scan_row(pixels.row<std::uint16_t>(y, frame), width, nodata.value_or(0), extremes);
    });
    return {static_cast<double>(extremes.low), static_cast<double>(extremes.high),
            nodata && extremes.marked};
  }
  for_each_row(pixels.box, [&](Index y, Index frame) {
    scan_row(pixels.row<float>(y, frame), width, extremes);
  });
  const auto low = std::bit_cast<float>(ordered(extremes.low));
  const auto high = std::bit_cast<float>(ordered(extremes.high));
  return {low, high, !std::isfinite(low) || !std::isfinite(high)};
}

Index count_nodata(const PixelView& result) {
  Index count = 0;
  const Index width = result.box.x.size();
  for_each_row(result.box, [&](Index y, Index frame) {
    count += result.type == PixelType::int32
                 ? count_in_row(result.row<std::int32_t>(y, frame), width, nodata_int32)
                 : count_in_row(result.row<float>(y, frame), width, nodata_float32);
  });
  return count;
}

}  // namespace halotile
