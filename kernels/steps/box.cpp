#include "kernels/correlation.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {

StepPointer box_step(Parameters& parameters) {
  const Index size = parameters.whole_number("size", 1, largest_kernel_side);
  const std::vector<double> side(size, 1 / static_cast<double>(size));
  return std::make_shared<Correlation>(Weights(Factors{side, side}));
}

}  // namespace halotile
