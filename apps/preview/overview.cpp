#include "apps/preview/overview.hpp"

#include <numeric>

#include "engine/sums.hpp"

namespace halotile {

Overview::Overview(Extent image, Index factor, float mark)
    : factor_(factor),
      mark_(mark),
      size_{ceil_div(image.width, factor), ceil_div(image.height, factor)},
      values_(size_.area()) {}

void Overview::write(const PixelView& pixels) {
  const Grid bands(pixels.box, {size_.width * factor_, factor_, 1});
  const Index width = pixels.box.x.size();
  for (Index band = 0; band < bands.size(); ++band) {
    const Box box = bands.piece(band);
    std::vector<float> sums(width);
    std::vector<float> counts(width);
    for_each_row(box, [&](Index y, Index frame) {
      add_valid_pixels(pixels, y, frame, mark_, sums.data(), counts.data());
    });
    float* mean = &values_[box.y.begin / factor_ * size_.width + box.x.begin / factor_];
    for (Index x = 0; x < width; x += factor_) {
      const Index end = std::min(x + factor_, width);
      const float count = std::reduce(counts.begin() + x, counts.begin() + end);
      const bool is_valid = 2 * count >= static_cast<float>((end - x) * box.y.size());
      *mean++ =
          is_valid ? std::reduce(sums.begin() + x, sums.begin() + end) / count : nodata_float32;
    }
  }
}

}  // namespace halotile
