#include "kernels/combined.hpp"
#include "kernels/correlation.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

StepPointer three_by_three(std::vector<double> weights) {
  return std::make_shared<Correlation>(Weights(Matrix{{3, 3}, std::move(weights)}));
}

}  // namespace

StepPointer sobel_step(Parameters& parameters) {
  StepPointer across = three_by_three({-1, 0, 1, -2, 0, 2, -1, 0, 1});
  StepPointer down = three_by_three({-1, -2, -1, 0, 0, 0, 1, 2, 1});
  if (!parameters.has("axis")) return combined(Combination::magnitude, 1, across, down);
  return parameters.choice("axis", {"x", "y"}) == "x" ? across : down;
}

StepPointer laplace_step(Parameters&) { return three_by_three({0, 1, 0, 1, -4, 1, 0, 1, 0}); }

}  // namespace halotile
