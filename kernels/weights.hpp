#pragma once

#include <optional>
#include <vector>

#include "kernels/step_spec.hpp"

namespace halotile {

inline constexpr Index largest_kernel_side = 1025;

// A kernel that is the product of a row and a column.
struct Factors {
  std::vector<double> across;
  std::vector<double> down;
};

// The weights of a correlation, and where its pixel lies among them.
class Weights {
 public:
  // The pixel is at index size / 2 on each axis, as in SciPy's `correlate`.
  explicit Weights(Matrix matrix);
  explicit Weights(Factors factors);

  // The weights that convolve with `matrix`.
  static Weights flipped(Matrix matrix);

  Extent size() const { return size_; }
  Halo halo() const { return halo_; }
  double at(Index x, Index y) const {
    return matrix_ ? matrix_->at(x, y) : factors_->across[x] * factors_->down[y];
  }
  // Set for a matrix too, if what they leave out is under 1e-6 of its weight.
  const std::optional<Factors>& factors() const { return factors_; }
  bool given_as_factors() const { return !matrix_; }

  double sum() const { return sum_; }
  double absolute_sum() const { return absolute_sum_; }
  bool has_negative() const { return has_negative_; }
  bool all_whole() const;

  // 1 for each weight on `rows` that is not 0.
  Weights support(Interval rows) const;

  // In row order, with zeros up to `padded`.
  template <typename Number>
  std::vector<Number> table(Extent padded) const;

 private:
  void measure();

  std::optional<Matrix> matrix_;
  std::optional<Factors> factors_;
  Extent size_;
  Halo halo_;
  double sum_ = 0;
  double absolute_sum_ = 0;
  bool has_negative_ = false;
};

// As float32, and 0 below its normal range, where devices differ.
float to_weight(double weight);

// SciPy's Gaussian or a derivative of it, as weights of a correlation.
std::vector<double> gaussian_weights(double sigma, int order, Index radius);

}  // namespace halotile
