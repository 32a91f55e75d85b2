// The Gaussian, and the steps that are made of Gaussians.

#include "kernels/combined.hpp"
#include "kernels/correlation.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

constexpr double usual_truncate = 4;
constexpr double largest_sigma = 1e6;

// One axis of a Gaussian, and the key that set it.
struct Bell {
  std::string key;
  double sigma = 0;
  double truncate = usual_truncate;

  std::vector<double> weights(const Parameters& parameters, Index order = 0) const {
    const auto radius = static_cast<Index>(std::floor(truncate * sigma + 0.5));
    if (2 * radius + 1 > largest_kernel_side) {
      throw parameters.error(key, "{} needs a kernel of {} pixels, and the limit is {}", sigma,
                             2 * radius + 1, largest_kernel_side);
    }
    std::vector<double> all = gaussian_weights(sigma, static_cast<int>(order), radius);
    if (!std::ranges::all_of(all, [](double w) { return std::abs(w) < 1e15; })) {
      throw parameters.error(key, "{} is too small for a derivative of order {}", sigma, order);
    }
    return all;
  }
};

Bell bell_of(Parameters& parameters, const std::string& key,
             std::optional<double> fallback = std::nullopt) {
  return {key, parameters.number(key, 0, largest_sigma, fallback)};
}

StepPointer blur(const Parameters& parameters, const Bell& bell, Index order_x = 0,
                 Index order_y = 0) {
  return std::make_shared<Correlation>(
      Weights(Factors{bell.weights(parameters, order_x), bell.weights(parameters, order_y)}));
}

}  // namespace

StepPointer gaussian_step(Parameters& parameters) {
  if (parameters.has("sigma")) bell_of(parameters, "sigma");
  const auto weights = [&](const std::string& axis) {
    Bell bell = bell_of(parameters, parameters.has("sigma_" + axis) ? "sigma_" + axis : "sigma");
    bell.truncate = parameters.number("truncate", 0, 1000, usual_truncate);
    return bell.weights(parameters, parameters.whole_number("order_" + axis, 0, 8, 0));
  };
  return std::make_shared<Correlation>(Weights(Factors{weights("x"), weights("y")}));
}

StepPointer log_step(Parameters& parameters) {
  const Bell bell = bell_of(parameters, "sigma");
  return combined(Combination::add, 1, blur(parameters, bell, 2, 0), blur(parameters, bell, 0, 2));
}

StepPointer dog_step(Parameters& parameters) {
  const Bell first = bell_of(parameters, "sigma");
  const StepPointer narrow = blur(parameters, first);
  return combined(Combination::add, -1, narrow,
                  blur(parameters, bell_of(parameters, "sigma2", 1.6 * first.sigma)));
}

StepPointer unsharp_step(Parameters& parameters) {
  const StepPointer blurred = blur(parameters, bell_of(parameters, "sigma"));
  return combined(Combination::sharpen, parameters.number("amount", -1e6, 1e6, 1), nullptr,
                  blurred);
}

}  // namespace halotile
