#pragma once

#include <random>

#include "engine/border.hpp"

namespace halotile {

// Seeded draws for property tests.
class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  // Both ends are included.
  Index between(Index low, Index high) {
    return low + static_cast<Index>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  // From 1 to `most`, with small sizes as likely as large ones.
  Index size(Index most) { return between(1, std::max<Index>(most >> between(0, 8), 1)); }
  Interval within(Interval bounds) {
    const Index begin = between(bounds.begin, bounds.end - 1);
    return {begin, between(begin + 1, bounds.end)};
  }
  Box within(const Box& bounds) {
    return {within(bounds.x), within(bounds.y), within(bounds.frames)};
  }
  Halo halo(Index most) { return {size(most) - 1, size(most) - 1, size(most) - 1, size(most) - 1}; }
  Border border() { return {static_cast<BorderMode>(between(0, 4)), 7}; }

 private:
  std::mt19937_64 engine_;
};

template <typename Visit>
void for_each_pixel(const Box& box, Visit&& visit) {
  for_each_row(box, [&](Index y, Index frame) {
    for (Index x = box.x.begin; x < box.x.end; ++x) visit(x, y, frame);
  });
}

// A test image that needs no memory.
inline std::uint16_t pattern(Index x, Index y, Index frame) {
  return static_cast<std::uint16_t>(x * 31 + y * 1009 + frame * 7919 + 11);
}

inline void fill_with_pattern(const PixelView& pixels) {
  for_each_pixel(pixels.box, [&](Index x, Index y, Index frame) {
    *pixels.at<std::uint16_t>(x, y, frame) = pattern(x, y, frame);
  });
}

inline std::uint16_t padded_pattern(Index x, Index y, Index frame, Extent image, Border border) {
  if (border.mode == BorderMode::constant && !whole(image).contains({{x, x + 1}, {y, y + 1}})) {
    return static_cast<std::uint16_t>(border.value);
  }
  return pattern(border_index(x, image.width, border.mode),
                 border_index(y, image.height, border.mode), frame);
}

}  // namespace halotile
