#include "engine/pixels.hpp"

#include <cstring>

namespace halotile {

void copy_pixels(const PixelView& from, const PixelView& to) {
  const Box common = intersect(from.box, to.box);
  if (common.empty()) return;
  const Index bytes = common.x.size() * bytes_per_pixel(to.type);
  for_each_row(common, [&](Index y, Index frame) {
    std::memcpy(to.at(common.x.begin, y, frame), from.at(common.x.begin, y, frame), bytes);
  });
}

}  // namespace halotile
