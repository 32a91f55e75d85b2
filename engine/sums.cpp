#include "engine/sums.hpp"

#include <bit>

namespace halotile {
namespace {

// Masks on the bits, unlike comparisons of floats, are sure to run in vector lanes.
template <typename Pixel, typename Sum>
HALOTILE_VECTORIZED void add_row(const Pixel* row, Index width, float mark, Sum* __restrict sums,
                                 Sum* __restrict counts) {
  for (Index x = 0; x < width; ++x) {
    const auto bits = std::bit_cast<std::int32_t>(static_cast<float>(row[x]));
    const std::int32_t valid =
        ((bits & 0x7FFFFFFF) < 0x7F800000) & (bits != std::bit_cast<std::int32_t>(mark));
    sums[x] += std::bit_cast<float>(bits & -valid);
    counts[x] += static_cast<Sum>(valid);
  }
}

}  // namespace

template <typename Sum>
void add_valid_pixels(const PixelView& pixels, Index y, Index frame, float mark, Sum* sums,
                      Sum* counts) {
  const Index width = pixels.box.x.size();
  if (pixels.type == PixelType::uint16)
    return add_row(pixels.row<std::uint16_t>(y, frame), width, mark, sums, counts);
  add_row(pixels.row<float>(y, frame), width, mark, sums, counts);
}

template void add_valid_pixels(const PixelView&, Index, Index, float, float*, float*);
template void add_valid_pixels(const PixelView&, Index, Index, float, double*, double*);

}  // namespace halotile
