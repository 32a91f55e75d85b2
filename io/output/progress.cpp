#include "io/output/progress.hpp"

#include <algorithm>
#include <tuple>

namespace halotile {
namespace {

using Side = Interval Box::*;

void join_along(std::vector<Box>& boxes, Side along, Side across, Side other) {
  const auto section = [&](const Box& box) {
    return std::tuple((box.*across).begin, (box.*across).end, (box.*other).begin, (box.*other).end);
  };
  std::sort(boxes.begin(), boxes.end(), [&](const Box& a, const Box& b) {
    return std::pair(section(a), (a.*along).begin) < std::pair(section(b), (b.*along).begin);
  });
  std::vector<Box> joined;
  for (const Box& box : boxes) {
    if (!joined.empty() && section(joined.back()) == section(box) &&
        (box.*along).begin <= (joined.back().*along).end) {
      joined.back().*along = hull(joined.back().*along, box.*along);
    } else {
      joined.push_back(box);
    }
  }
  boxes = std::move(joined);
}

}  // namespace

void Progress::add(const Progress& more) {
  boxes.insert(boxes.end(), more.boxes.begin(), more.boxes.end());
  blocks.insert(blocks.end(), more.blocks.begin(), more.blocks.end());
}

std::vector<Box> coalesce(std::vector<Box> boxes) {
  join_along(boxes, &Box::x, &Box::frames, &Box::y);
  join_along(boxes, &Box::y, &Box::frames, &Box::x);
  join_along(boxes, &Box::frames, &Box::y, &Box::x);
  std::sort(boxes.begin(), boxes.end(), [](const Box& a, const Box& b) {
    return std::tie(a.frames.begin, a.y.begin, a.x.begin) <
           std::tie(b.frames.begin, b.y.begin, b.x.begin);
  });
  return boxes;
}

std::vector<Box> uncovered(const Box& all, std::vector<Box> done) {
  // Taken in file order, the holes leave only a few boxes at any time.
  std::vector<Box> left{all};
  for (const Box& hole : coalesce(std::move(done))) {
    std::vector<Box> next;
    for (const Box& box : left) {
      if (intersect(box, hole).empty()) {
        next.push_back(box);
      } else {
        for (const Box& piece : subtract(box, hole)) next.push_back(piece);
      }
    }
    left = std::move(next);
  }
  return coalesce(std::move(left));
}

}  // namespace halotile
