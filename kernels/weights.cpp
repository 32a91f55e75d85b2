#include "kernels/weights.hpp"

#include <cmath>
#include <limits>
#include <numeric>

namespace halotile {
namespace {

// The row and the column through the largest weight, if their product is close enough.
std::optional<Factors> factorize(const Matrix& matrix, double absolute_sum, bool has_negative) {
  const auto [width, height] = matrix.size;
  const auto largest =
      std::ranges::max_element(matrix.values, {}, [](double w) { return std::abs(w); });
  if (*largest == 0) return std::nullopt;
  const Index pivot = largest - matrix.values.begin();
  Factors factors;
  for (Index x = 0; x < width; ++x) factors.across.push_back(matrix.at(x, pivot / width));
  double left_out = 0;
  for (Index y = 0; y < height; ++y) {
    factors.down.push_back(matrix.at(pivot % width, y) / *largest);
    for (Index x = 0; x < width; ++x) {
      const double product = factors.across[x] * factors.down[y];
      left_out += std::abs(matrix.at(x, y) - product);
      // With both signs, nodata spreads by exactly the weights that are not 0.
      const bool same_support = !has_negative || (product == 0) == (matrix.at(x, y) == 0);
      if (left_out >= 1e-6 * absolute_sum || !same_support) return std::nullopt;
    }
  }
  return factors;
}

}  // namespace

Weights::Weights(Matrix matrix) : matrix_(std::move(matrix)), size_(matrix_->size) {
  measure();
  factors_ = factorize(*matrix_, absolute_sum_, has_negative_);
}

Weights::Weights(Factors factors)
    : factors_(std::move(factors)),
      size_{std::ssize(factors_->across), std::ssize(factors_->down)} {
  measure();
}

Weights Weights::flipped(Matrix matrix) {
  std::ranges::reverse(matrix.values);
  Weights weights(std::move(matrix));
  std::swap(weights.halo_.left, weights.halo_.right);
  std::swap(weights.halo_.top, weights.halo_.bottom);
  return weights;
}

void Weights::measure() {
  halo_ = {size_.width / 2, (size_.width - 1) / 2, size_.height / 2, (size_.height - 1) / 2};
  for (Index y = 0; y < size_.height; ++y) {
    for (Index x = 0; x < size_.width; ++x) {
      const double weight = at(x, y);
      sum_ += weight;
      absolute_sum_ += std::abs(weight);
      has_negative_ |= weight < 0;
    }
  }
}

bool Weights::all_whole() const {
  return matrix_ &&
         std::ranges::all_of(matrix_->values, [](double w) { return w == std::trunc(w); });
}

Weights Weights::support(Interval rows) const {
  Matrix ones{size_, std::vector<double>(size_.area())};
  for (Index y = rows.begin; y < rows.end; ++y) {
    for (Index x = 0; x < size_.width; ++x)
      ones.values[y * size_.width + x] = at(x, y) != 0 ? 1 : 0;
  }
  Weights support(std::move(ones));
  support.halo_ = halo_;
  return support;
}

template <typename Number>
std::vector<Number> Weights::table(Extent padded) const {
  std::vector<Number> numbers(padded.area());
  for (Index y = 0; y < size_.height; ++y) {
    for (Index x = 0; x < size_.width; ++x) {
      numbers[y * padded.width + x] =
          std::is_integral_v<Number> ? static_cast<Number>(at(x, y)) : Number(to_weight(at(x, y)));
    }
  }
  return numbers;
}
template std::vector<float> Weights::table(Extent) const;
template std::vector<int> Weights::table(Extent) const;

float to_weight(double weight) {
  return std::abs(weight) < std::numeric_limits<float>::min() ? 0 : static_cast<float>(weight);
}

std::vector<double> gaussian_weights(double sigma, int order, Index radius) {
  if (sigma <= 1e-15) return {1};
  std::vector<double> bell;
  for (Index x = -radius; x <= radius; ++x) {
    bell.push_back(std::exp(-0.5 / (sigma * sigma) * static_cast<double>(x * x)));
  }
  const double sum = std::accumulate(bell.begin(), bell.end(), 0.0);
  // A derivative is the bell times a Hermite polynomial. Mirroring it cancels the sign.
  for (Index x = -radius; x <= radius; ++x) {
    double lower = 0;
    double factor = 1;
    for (int n = 0; n < order; ++n) {
      const double higher = (static_cast<double>(x) * factor - n * lower) / (sigma * sigma);
      lower = factor;
      factor = higher;
    }
    bell[x + radius] *= factor / sum;
  }
  return bell;
}

}  // namespace halotile
