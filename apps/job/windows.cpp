#include "apps/job/windows.hpp"

#include <random>

namespace halotile {
namespace {

constexpr Index longest_piece = 256;

// `size` indices around `centre`, moved or cut to lie within 0..length.
Interval around(Index centre, Index size, Index length) {
  const Index begin = std::clamp<Index>(centre - size / 2, 0, std::max<Index>(length - size, 0));
  return {begin, std::min(begin + size, length)};
}

// All of 0..length if the budget allows it. If not, pieces around evenly spaced multiples of a
// power of two, where seams most often lie.
std::vector<Interval> line_pieces(Index length, Index budget) {
  std::vector<Interval> pieces;
  if (length <= budget) {
    for (Index begin = 0; begin < length; begin += longest_piece) {
      pieces.push_back({begin, std::min(begin + longest_piece, length)});
    }
    return pieces;
  }
  constexpr Index size = 8;
  Index spacing = 2 * size;
  while (length / spacing * size > budget) spacing *= 2;
  for (Index at = spacing; at < length; at += spacing) pieces.push_back(around(at, size, length));
  return pieces;
}

}  // namespace

std::vector<Box> sample_windows(Shape output, Index budget, std::uint64_t seed) {
  const auto [width, height, frames] = output;
  const Index side = budget >= (1 << 16) ? 32 : 8;
  std::mt19937_64 random(seed);
  const auto below = [&](Index n) { return static_cast<Index>(random() % n); };
  std::vector<Box> windows;
  const auto add = [&](Interval x, Interval y, Index frame) {
    windows.push_back({x, y, {frame, frame + 1}});
  };

  // The corners of every frame, or of as many as take a third of the budget.
  const Index corner = std::clamp<Index>(side / frames, 2, side);
  const Index cornered = std::min(frames, std::max<Index>(budget / (12 * corner * corner), 2));
  for (Index i = 0; i < cornered; ++i) {
    const Index frame = i * (frames - 1) / std::max<Index>(cornered - 1, 1);
    for (const Index y : {Index{0}, height}) {
      for (const Index x : {Index{0}, width}) {
        add(around(x, corner, width), around(y, corner, height), frame);
      }
    }
  }

  // A whole row and a whole column cross every seam, whatever the tiles were.
  const Index frame = below(frames);
  for (const Index y : {Index{0}, below(height), height - 1}) {
    for (const Interval x : line_pieces(width, budget / 12)) add(x, {y, y + 1}, frame);
  }
  for (const Index x : {Index{0}, below(width), width - 1}) {
    for (const Interval y : line_pieces(height, budget / 12)) add({x, x + 1}, y, frame);
  }

  for (Index i = 0; i < budget / (4 * side * side); ++i) {
    const Interval x = around(below(width), side, width);
    const Interval y = around(below(height), side, height);
    add(x, y, below(frames));
  }
  // In file order, each compressed chunk is decoded about once.
  std::ranges::stable_sort(windows, {}, [](const Box& window) {
    return std::pair(window.frames.begin, window.y.begin);
  });
  return windows;
}

}  // namespace halotile
