#include "cl_source.hpp"
#include "engine/error.hpp"
#include "kernels/correlation.hpp"
#include "kernels/launch.hpp"

namespace halotile {
namespace {

constexpr double largest_int32 = std::numeric_limits<std::int32_t>::max();

class ExactCorrelation final : public Step {
 public:
  ExactCorrelation(const Weights& weights, double largest_pixel)
      : weights_(weights),
        may_overflow_(largest_pixel * weights.absolute_sum() > largest_int32),
        table_(std::make_shared<std::vector<int>>(weights.table<int>(weights.size()))) {
    if (!may_overflow_ && fits_direct(weights.size())) {
      in_32_bits_ = direct_method(weights, PixelType::int32);
    }
  }

  Halo halo() const override { return weights_.halo(); }
  PixelType output_type() const override { return PixelType::int32; }

  ValueRange bound(const ValueRange& input) const override {
    const double largest = input.magnitude() * weights_.absolute_sum();
    return {-largest, largest, input.nodata};
  }

  ValueRange apply(Workspace& workspace, const Operands& operands,
                   const Plane& output) const override {
    const Plane& input = operands.input;
    if (in_32_bits_ && !input.range.nodata) {
      in_32_bits_->run(workspace, input, output, operands.image);
      return bound(input.range);
    }
    constexpr int gpu_lanes = 4;
    const Rect rect = output.box.rect();
    const std::array taps{weights_.size().width, weights_.size().height, halo().left, halo().top};
    const int total = weights_.has_negative() ? 0 : static_cast<int>(weights_.sum());
    const Watch watch(workspace, output, may_overflow_);
    workspace.launch(program_for(workspace, cl_source::exact, input, gpu_lanes), "exact",
                     vectors_of(workspace, output, gpu_lanes),
                     {input.crop(expand(rect, halo())), output, rect.extent(), input.nodata_mark,
                      workspace.shared_copy(table_), taps, total, watch.active(), watch.memory()});
    watch.refuse_overflow();
    return bound(input.range);
  }

  // Whole sums are exact in float64, and a rescaled one lies within half of its nearest integer.
  Estimate reference(const Estimate& input, std::span<const Estimate>,
                     const Rect& output) const override {
    Estimate estimate = correlate(input, weights_, output, false);
    for_each_pixel(output, [&](Index x, Index y) {
      if (double& error = estimate.error.at(x, y); std::isfinite(error)) error = 0.501;
    });
    return estimate;
  }

 private:
  Weights weights_;
  bool may_overflow_;
  std::shared_ptr<const std::vector<int>> table_;
  std::unique_ptr<Method> in_32_bits_;
};

}  // namespace

std::shared_ptr<const Step> exact_correlation(const Weights& weights, double largest_pixel) {
  if (weights.absolute_sum() > largest_int32) {
    throw UsageError(
        "kernel: the sizes of the weights add up to {:.0f}, beyond the 2147483647 of exact int32; "
        "use --dtype float32",
        weights.absolute_sum());
  }
  return std::make_shared<ExactCorrelation>(weights, largest_pixel);
}

}  // namespace halotile
