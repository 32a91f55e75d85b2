#include "kernels/passes.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

class Conversion final : public Step {
 public:
  explicit Conversion(PixelType type) : type_(type) {}

  PixelType output_type() const override { return type_; }

  ValueRange apply(Workspace& workspace, const Operands& operands,
                   const Plane& output) const override {
    (type_ == PixelType::int32 ? round_to_int32 : convert)(workspace, operands.input, output);
    return operands.input.range;
  }

  Estimate reference(const Estimate& input, std::span<const Estimate>,
                     const Rect& output) const override {
    Estimate result(output);
    for_each_pixel(output, [&](Index x, Index y) {
      result.value.at(x, y) = input.value.at(x, y);
      result.error.at(x, y) = input.error.at(x, y) + (type_ == PixelType::int32 ? 0.5 : 0);
    });
    return result;
  }

 private:
  PixelType type_;
};

}  // namespace

StepPointer conversion_step() {
  static const StepPointer step = std::make_shared<Conversion>(PixelType::float32);
  return step;
}

StepPointer rounding_step() { return std::make_shared<Conversion>(PixelType::int32); }

StepPointer copy_step(Parameters&) { return conversion_step(); }

}  // namespace halotile
