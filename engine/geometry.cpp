#include "engine/geometry.hpp"

namespace halotile {

std::vector<Box> subtract(const Box& box, const Box& hole) {
  const Box common = intersect(box, hole);
  if (common.empty()) return box.empty() ? std::vector<Box>{} : std::vector{box};
  std::vector<Box> pieces;
  Box rest = box;
  // Outermost axis first, so that the pieces are as contiguous in a file as they can be.
  for (Interval Box::*axis : {&Box::frames, &Box::y, &Box::x}) {
    for (const Interval side : {Interval{(rest.*axis).begin, (common.*axis).begin},
                                Interval{(common.*axis).end, (rest.*axis).end}}) {
      if (side.empty()) continue;
      pieces.push_back(rest);
      pieces.back().*axis = side;
    }
    rest.*axis = common.*axis;
  }
  return pieces;
}

Grid::Grid(const Box& box, Shape cell) : box_(box), cell_(cell) {
  if (box.empty()) return;
  cells_ = {cells(box.x, cell.width), cells(box.y, cell.height), cells(box.frames, cell.frames)};
}

Box Grid::cell(Index number) const {
  const auto next = [&number](Interval numbers, Index size) {
    const Index at = numbers.begin + number % numbers.size();
    number /= numbers.size();
    return Interval{at * size, (at + 1) * size};
  };
  const Interval x = next(cells_.x, cell_.width);
  const Interval y = next(cells_.y, cell_.height);
  return {x, y, next(cells_.frames, cell_.frames)};
}

}  // namespace halotile
