#pragma once

#include "engine/pixels.hpp"

namespace halotile {

// Adds the pixels of one row that are finite and not `mark` to `sums`, and 1 for each to `counts`.
// Sum is float or double.
template <typename Sum>
void add_valid_pixels(const PixelView& pixels, Index y, Index frame, float mark, Sum* sums,
                      Sum* counts);

}  // namespace halotile
