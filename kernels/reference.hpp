#pragma once

#include <optional>
#include <vector>

#include "engine/pixels.hpp"
#include "kernels/weights.hpp"

// The plain float64 arithmetic that results are checked against. It shares nothing with the
// devices.
namespace halotile {

// A number for each pixel of a rectangle.
class Field {
 public:
  explicit Field(const Rect& rect = {}) : rect_(rect), values_(rect.area()) {}

  const Rect& rect() const { return rect_; }
  double& at(Index x, Index y) { return values_[offset(x, y)]; }
  const double& at(Index x, Index y) const { return values_[offset(x, y)]; }

 private:
  Index offset(Index x, Index y) const {
    return (y - rect_.y.begin) * rect_.x.size() + x - rect_.x.begin;
  }

  Rect rect_;
  std::vector<double> values_;
};

template <typename Visit>
void for_each_pixel(const Rect& rect, Visit&& visit) {
  for (Index y = rect.y.begin; y < rect.y.end; ++y) {
    for (Index x = rect.x.begin; x < rect.x.end; ++x) visit(x, y);
  }
}

// What a right result may be: `value`, NaN for nodata, give or take `error`. An infinite error
// allows anything, where rounding decides whether a pixel is nodata.
struct Estimate {
  explicit Estimate(const Rect& rect = {}) : value(rect), error(rect) {}

  Field value;
  Field error;
};

// A pixel of a result that the reference does not allow.
struct Mismatch {
  Index x = 0;  // in the image
  Index y = 0;
  double found = 0;  // NaN for nodata
  double expected = 0;
  double tolerance = 0;
};

// The first frame of `pixels`, exactly. `mark` means nodata.
Estimate exactly(const PixelView& pixels, double mark);

// Compares the first frame of `result`, on the rectangle of `expected`.
std::optional<Mismatch> find_mismatch(const Estimate& expected, const PixelView& result);

// A correlation under the rules for nodata. With `by_fft`, the error follows the largest pixel of
// all the input, and not just of each window.
Estimate correlate(const Estimate& input, const Weights& weights, const Rect& output, bool by_fft);

// The largest value in each pixel's window. NaN is left out.
Field window_maximum(const Field& field, Halo halo, const Rect& output);

}  // namespace halotile
