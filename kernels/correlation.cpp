#include "kernels/correlation.hpp"

#include "kernels/passes.hpp"

namespace halotile {
namespace {

// Below this, no partial sum of any method leaves float32.
constexpr double largest_safe_sum = 1e28;

// An FFT's rounding must stay well under half a tap, so it counts no more than these at once.
constexpr Index most_counted_taps = Index{1} << 17;

bool goes_separably(const Weights& weights) {
  return weights.factors() && weights.size().area() > 25 && suits_separable(weights.size());
}

bool goes_by_fft(const Weights& weights) {
  return !goes_separably(weights) && !suits_direct(weights.size());
}

std::unique_ptr<Method> choose_method(const Weights& weights) {
  if (goes_by_fft(weights)) return fft_method(weights);
  if (goes_separably(weights)) return separable_method(*weights.factors(), weights.halo());
  return direct_method(weights);
}

Index rows_counted_at_once(const Weights& weights) {
  return most_counted_taps / weights.size().width;
}

}  // namespace

Correlation::Correlation(Weights weights)
    : weights_(std::move(weights)), method_(choose_method(weights_)) {}

Rect Correlation::footprint(const Rect& output, Extent image) const {
  return expand(align_outward(output, method_->needs(image).block), halo());
}

Needs Correlation::needs(Extent image, bool nodata) const {
  Needs needs = method_->needs(image);
  if (!nodata) return needs;
  needs.scratch_planes += 4;
  if (weights_.has_negative()) {
    needs.shared_bytes *= 1 + ceil_div(weights_.size().height, rows_counted_at_once(weights_));
  }
  return needs;
}

ValueRange Correlation::bound(const ValueRange& input) const {
  const double size = input.magnitude();
  const double largest = 1.001 * size * weights_.absolute_sum();
  return {-largest, largest, input.nodata || std::max(size, largest) > largest_safe_sum};
}

ValueRange Correlation::apply(Workspace& workspace, const Operands& operands,
                              const Plane& output) const {
  const ValueRange range = bound(operands.input.range);
  if (range.nodata) {
    skip_nodata(workspace, operands, output);
  } else {
    method_->run(workspace, operands.input, output, operands.image);
  }
  return range;
}

// Where a window, or an FFT's block, has no nodata, this gives the bits of the method alone.
void Correlation::skip_nodata(Workspace& workspace, const Operands& operands,
                              const Plane& output) const {
  const Extent image = operands.image;
  const auto [values, mask] =
      split_off_nodata(workspace, operands.input.crop(footprint(output.box.rect(), image)));
  const Scratch sums = workspace.borrow(PixelType::float32, output.box);
  const Scratch lost = workspace.borrow(PixelType::float32, output.box);
  method_->run(workspace, values.plane, sums.plane, image);
  if (!weights_.has_negative()) {
    method_->run(workspace, mask.plane, lost.plane, image);
    return rescale(workspace, sums.plane, lost.plane, mask.plane, weights_.sum(), output);
  }
  for (const std::unique_ptr<Method>& counter : tap_counters()) {
    counter->run(workspace, mask.plane, lost.plane, image);
    const bool last = counter == tap_counters().back();
    rescale(workspace, sums.plane, lost.plane, mask.plane, 0, last ? output : sums.plane);
  }
}

const std::vector<std::unique_ptr<Method>>& Correlation::tap_counters() const {
  std::call_once(counters_made_, [&] {
    const Index height = weights_.size().height;
    const Index rows = rows_counted_at_once(weights_);
    for (Index top = 0; top < height; top += rows) {
      tap_counters_.push_back(choose_method(weights_.support({top, std::min(top + rows, height)})));
    }
  });
  return tap_counters_;
}

Estimate Correlation::reference(const Estimate& input, std::span<const Estimate>,
                                const Rect& output) const {
  return correlate(input, weights_, output, goes_by_fft(weights_));
}

std::shared_ptr<const Step> Correlation::exact(double largest_pixel) const {
  return weights_.all_whole() ? exact_correlation(weights_, largest_pixel) : nullptr;
}

}  // namespace halotile
