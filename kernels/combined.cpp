#include "kernels/combined.hpp"

namespace halotile {
namespace {

class Combined final : public Step {
 public:
  Combined(Combination how, double factor, std::shared_ptr<const Step> first,
           std::shared_ptr<const Step> second)
      : how_(how), factor_(factor), first_(std::move(first)), second_(std::move(second)) {}

  Halo halo() const override {
    const Halo a = first_ ? first_->halo() : Halo{};
    const Halo b = second_->halo();
    return {std::max(a.left, b.left), std::max(a.right, b.right), std::max(a.top, b.top),
            std::max(a.bottom, b.bottom)};
  }

  Rect footprint(const Rect& output, Extent image) const override {
    return hull(first_ ? first_->footprint(output, image) : output,
                second_->footprint(output, image));
  }

  Needs needs(Extent image, bool nodata) const override {
    Needs needs =
        in_turn(first_ ? first_->needs(image, nodata) : Needs{}, second_->needs(image, nodata));
    needs.scratch_planes += first_ ? 2 : 1;
    return needs;
  }

  ValueRange bound(const ValueRange& input) const override {
    const ValueRange a = first_ ? first_->bound(input) : input;
    const ValueRange b = second_->bound(input);
    const double largest = 1.001 * spread(a.magnitude(), b.magnitude());
    return {-largest, largest, a.nodata || b.nodata || largest > 1e38};
  }

  ValueRange apply(Workspace& workspace, const Operands& operands,
                   const Plane& output) const override {
    const auto result_of = [&](const Step& step) {
      Scratch result = workspace.borrow(PixelType::float32, output.box);
      step.apply(workspace, operands, result.plane);
      return result;
    };
    const Scratch a = first_ ? result_of(*first_) : Scratch{operands.input};
    combine(workspace, how_, factor_, a.plane, result_of(*second_).plane, output);
    return bound(operands.input.range);
  }

  Estimate reference(const Estimate& input, std::span<const Estimate> sides,
                     const Rect& output) const override {
    const Estimate first = first_ ? first_->reference(input, sides, output) : input;
    const Estimate second = second_->reference(input, sides, output);
    Estimate result(output);
    for_each_pixel(output, [&](Index x, Index y) {
      const double a = first.value.at(x, y);
      const double b = second.value.at(x, y);
      const double rounding = 2e-7 * std::fmax(spread(std::abs(a), std::abs(b)), 0);
      result.value.at(x, y) = value(a, b);
      result.error.at(x, y) = spread(first.error.at(x, y), second.error.at(x, y)) + rounding;
    });
    return result;
  }

  std::optional<double> offset_gain() const override {
    if (how_ == Combination::magnitude) return std::nullopt;
    return value(first_ ? first_->offset_gain().value_or(0) : 1,
                 second_->offset_gain().value_or(0));
  }

 private:
  double value(double a, double b) const {
    if (how_ == Combination::magnitude) return std::sqrt(a * a + b * b);
    return a + factor_ * (how_ == Combination::sharpen ? a - b : b);
  }

  // The most that the result moves if its operands move by `a` and `b`.
  double spread(double a, double b) const {
    if (!std::isfinite(a + b)) return a + b;
    return a + std::abs(factor_) * (how_ == Combination::sharpen ? a + b : b);
  }

  Combination how_;
  double factor_;
  std::shared_ptr<const Step> first_;
  std::shared_ptr<const Step> second_;
};

}  // namespace

std::shared_ptr<const Step> combined(Combination how, double factor,
                                     std::shared_ptr<const Step> first,
                                     std::shared_ptr<const Step> second) {
  return std::make_shared<Combined>(how, factor, std::move(first), std::move(second));
}

}  // namespace halotile
