#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace halotile {

using Index = std::int64_t;

// Division that rounds down or up for negative numerators too. The divisor must be positive.
constexpr Index floor_div(Index n, Index d) { return n / d - (n % d < 0 ? 1 : 0); }
constexpr Index ceil_div(Index n, Index d) { return -floor_div(-n, d); }
constexpr Index round_down(Index n, Index step) { return floor_div(n, step) * step; }
constexpr Index round_up(Index n, Index step) { return ceil_div(n, step) * step; }

// The indices from `begin` up to, but not including, `end`.
struct Interval {
  Index begin = 0;
  Index end = 0;

  constexpr Index size() const { return end - begin; }
  constexpr bool empty() const { return end <= begin; }
  constexpr bool contains(Index i) const { return begin <= i && i < end; }
  constexpr bool contains(Interval other) const { return begin <= other.begin && other.end <= end; }
  bool operator==(const Interval&) const = default;
};

constexpr Interval intersect(Interval a, Interval b) {
  const Index begin = std::max(a.begin, b.begin);
  return {begin, std::max(begin, std::min(a.end, b.end))};
}
constexpr Interval hull(Interval a, Interval b) {
  return {std::min(a.begin, b.begin), std::max(a.end, b.end)};
}
constexpr Interval shift(Interval a, Index by) { return {a.begin + by, a.end + by}; }
// The numbers of the cells that `a` touches, on a grid that has a line at 0.
constexpr Interval cells(Interval a, Index cell) {
  return {floor_div(a.begin, cell), ceil_div(a.end, cell)};
}
constexpr Interval align_outward(Interval a, Index cell) {
  return {round_down(a.begin, cell), round_up(a.end, cell)};
}

struct Extent {
  Index width = 0;
  Index height = 0;

  constexpr Index area() const { return width * height; }
  bool operator==(const Extent&) const = default;
};

// Pixels of one frame. Coordinates may run past the image.
struct Rect {
  Interval x;
  Interval y;

  constexpr Extent extent() const { return {x.size(), y.size()}; }
  constexpr Index area() const { return x.size() * y.size(); }
  constexpr bool empty() const { return x.empty() || y.empty(); }
  constexpr bool contains(const Rect& other) const {
    return x.contains(other.x) && y.contains(other.y);
  }
  bool operator==(const Rect&) const = default;
};

constexpr Rect whole(Extent e) { return {{0, e.width}, {0, e.height}}; }
constexpr Rect intersect(const Rect& a, const Rect& b) {
  return {intersect(a.x, b.x), intersect(a.y, b.y)};
}
constexpr Rect hull(const Rect& a, const Rect& b) { return {hull(a.x, b.x), hull(a.y, b.y)}; }
constexpr Rect align_outward(const Rect& r, Extent cell) {
  return {align_outward(r.x, cell.width), align_outward(r.y, cell.height)};
}

// How far a window reaches from its pixel on each side.
struct Halo {
  Index left = 0;
  Index right = 0;
  Index top = 0;
  Index bottom = 0;

  bool operator==(const Halo&) const = default;
};

constexpr Rect expand(const Rect& r, const Halo& h) {
  return {{r.x.begin - h.left, r.x.end + h.right}, {r.y.begin - h.top, r.y.end + h.bottom}};
}

// The size of a stack. All axes other than the image's two are flattened into frames, in row order.
struct Shape {
  Index width = 1;
  Index height = 1;
  Index frames = 1;

  constexpr Extent extent() const { return {width, height}; }
  constexpr Index volume() const { return width * height * frames; }
  bool operator==(const Shape&) const = default;
};

// One rectangle on a range of frames.
struct Box {
  Interval x;
  Interval y;
  Interval frames{0, 1};

  constexpr Rect rect() const { return {x, y}; }
  constexpr Shape shape() const { return {x.size(), y.size(), frames.size()}; }
  constexpr Index volume() const { return shape().volume(); }
  constexpr bool empty() const { return rect().empty() || frames.empty(); }
  constexpr bool contains(const Box& other) const {
    return rect().contains(other.rect()) && frames.contains(other.frames);
  }
  bool operator==(const Box&) const = default;
};

constexpr Box whole(Shape s) { return {{0, s.width}, {0, s.height}, {0, s.frames}}; }
constexpr Box on_frames(const Rect& r, Interval frames) { return {r.x, r.y, frames}; }
constexpr Box intersect(const Box& a, const Box& b) {
  return {intersect(a.x, b.x), intersect(a.y, b.y), intersect(a.frames, b.frames)};
}
constexpr Box shift(const Box& b, Index x, Index y, Index frames = 0) {
  return {shift(b.x, x), shift(b.y, y), shift(b.frames, frames)};
}

// What is left of `box` without `hole`, as up to six boxes that do not overlap.
std::vector<Box> subtract(const Box& box, const Box& hole);

// A box cut along a grid that has a corner at 0,0,0. Pieces are numbered with x fastest.
class Grid {
 public:
  Grid(const Box& box, Shape cell);

  Index size() const { return cells_.volume(); }
  // The whole cell, and its part within the box.
  Box cell(Index number) const;
  Box piece(Index number) const { return intersect(cell(number), box_); }

 private:
  Box box_;
  Shape cell_;
  Box cells_;
};

}  // namespace halotile
