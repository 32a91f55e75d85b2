#include "kernels/reference.hpp"

#include <cmath>

namespace halotile {
namespace {

constexpr double nodata = std::numeric_limits<double>::quiet_NaN();
constexpr double undecided = std::numeric_limits<double>::infinity();
constexpr double accuracy = 1e-5;
constexpr double least_valid_share = 1e-3;

template <typename Function>
Field transformed(const Field& field, Function function) {
  Field result(field.rect());
  for_each_pixel(field.rect(),
                 [&](Index x, Index y) { result.at(x, y) = function(field.at(x, y)); });
  return result;
}

// Folds each pixel's window into it: `total = step(total, pixel, column, row)`.
template <typename Step>
Field fold_windows(const Field& field, Halo halo, const Rect& output, Step step) {
  Field totals(output);
  for (Index y = output.y.begin; y < output.y.end; ++y) {
    double* row = &totals.at(output.x.begin, y);
    for_each_pixel(expand({{0, 1}, {0, 1}}, halo), [&](Index dx, Index dy) {
      const double* pixels = &field.at(output.x.begin + dx, y + dy);
      for (Index x = 0; x < output.x.size(); ++x) {
        row[x] = step(row[x], pixels[x], dx + halo.left, dy + halo.top);
      }
    });
  }
  return totals;
}

template <typename Down, typename Across>
Field fold_each_axis(const Field& field, Halo halo, const Rect& output, Down down, Across across) {
  const Halo sides{halo.left, halo.right, 0, 0};
  return fold_windows(
      fold_windows(field, {0, 0, halo.top, halo.bottom}, expand(output, sides), down), sides,
      output, across);
}

// The sum of `weigh(weight) * pixel`, where `weigh` of a product is the product of both.
template <typename Weigh>
Field weighted_sums(const Field& field, const Weights& weights, const Rect& output, Weigh weigh) {
  if (!weights.given_as_factors()) {
    return fold_windows(field, weights.halo(), output, [&](double sum, double v, Index i, Index j) {
      return sum + weigh(weights.at(i, j)) * v;
    });
  }
  const Factors& factors = *weights.factors();
  return fold_each_axis(
      field, weights.halo(), output,
      [&](double sum, double v, Index, Index j) { return sum + weigh(factors.down[j]) * v; },
      [&](double sum, double v, Index i, Index) { return sum + weigh(factors.across[i]) * v; });
}

double value_at(const PixelView& pixels, Index x, Index y) {
  const Index frame = pixels.box.frames.begin;
  if (pixels.type == PixelType::uint16) return *pixels.at<std::uint16_t>(x, y, frame);
  if (pixels.type == PixelType::float32) return *pixels.at<float>(x, y, frame);
  const std::int32_t value = *pixels.at<std::int32_t>(x, y, frame);
  return value == nodata_int32 ? nodata : value;
}

}  // namespace

Estimate exactly(const PixelView& pixels, double mark) {
  Estimate estimate(pixels.box.rect());
  for_each_pixel(pixels.box.rect(), [&](Index x, Index y) {
    const double value = value_at(pixels, x, y);
    estimate.value.at(x, y) = std::isfinite(value) && value != mark ? value : nodata;
  });
  return estimate;
}

std::optional<Mismatch> find_mismatch(const Estimate& expected, const PixelView& result) {
  std::optional<Mismatch> first;
  for_each_pixel(expected.value.rect(), [&](Index x, Index y) {
    const Mismatch pixel{x, y, value_at(result, x, y), expected.value.at(x, y),
                         expected.error.at(x, y)};
    const bool allowed = pixel.tolerance == undecided ||
                         (std::isnan(pixel.found) && std::isnan(pixel.expected)) ||
                         std::abs(pixel.found - pixel.expected) <= pixel.tolerance;
    if (!allowed && !first) first = pixel;
  });
  return first;
}

Field window_maximum(const Field& field, Halo halo, const Rect& output) {
  const auto larger = [](double most, double v, Index, Index) { return v > most ? v : most; };
  return fold_each_axis(field, halo, output, larger, larger);
}

Estimate correlate(const Estimate& input, const Weights& weights, const Rect& output, bool by_fft) {
  bool any_nodata = false;
  double largest = 0;
  const Field values = transformed(input.value, [&](double v) {
    any_nodata |= std::isnan(v);
    largest = std::fmax(largest, std::abs(v));
    return std::isnan(v) ? 0 : v;
  });
  const Halo halo = weights.halo();
  const Field sums = weighted_sums(values, weights, output, [](double w) { return w; });
  const Field sizes =
      window_maximum(transformed(values, [](double v) { return std::abs(v); }), halo, output);
  const Field inherited = window_maximum(input.error, halo, output);
  const bool rescales = !weights.has_negative();
  const Field lost =
      !any_nodata ? Field(output)
                  : weighted_sums(transformed(input.value, [](double v) { return std::isnan(v); }),
                                  weights, output, [&](double w) { return rescales ? w : w != 0; });

  Estimate result(output);
  for_each_pixel(output, [&](Index x, Index y) {
    const bool whole_window = lost.at(x, y) == 0;
    const double share = whole_window ? 1 : rescales ? 1 - lost.at(x, y) / weights.sum() : 0;
    const double size = by_fft ? largest : sizes.at(x, y);
    const bool missing = std::isnan(input.value.at(x, y)) || share < least_valid_share;
    const double error =
        missing ? 0 : weights.absolute_sum() * (accuracy * size + inherited.at(x, y)) / share;
    // Partial sums that may leave float32 give nodata.
    const bool in_doubt = inherited.at(x, y) == undecided ||
                          std::abs(share - least_valid_share) < accuracy ||
                          size * std::max(weights.absolute_sum(), 1.0) > (by_fft ? 1e34 : 1e36);
    result.value.at(x, y) = missing ? nodata : sums.at(x, y) / share;
    result.error.at(x, y) = in_doubt ? undecided : error;
  });
  return result;
}

}  // namespace halotile
