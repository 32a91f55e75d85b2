#pragma once

#include <mutex>

#include "kernels/methods/method.hpp"
#include "kernels/step.hpp"

namespace halotile {

// One set of weights as a step: it picks the method, and deals with nodata around it.
class Correlation final : public Step {
 public:
  explicit Correlation(Weights weights);

  Halo halo() const override { return weights_.halo(); }
  Rect footprint(const Rect& output, Extent image) const override;
  Needs needs(Extent image, bool nodata) const override;
  ValueRange bound(const ValueRange& input) const override;
  ValueRange apply(Workspace& workspace, const Operands& operands,
                   const Plane& output) const override;
  Estimate reference(const Estimate& input, std::span<const Estimate> sides,
                     const Rect& output) const override;
  std::optional<double> offset_gain() const override { return weights_.sum(); }
  std::shared_ptr<const Step> exact(double largest_pixel) const override;

 private:
  void skip_nodata(Workspace& workspace, const Operands& operands, const Plane& output) const;
  const std::vector<std::unique_ptr<Method>>& tap_counters() const;

  Weights weights_;
  std::unique_ptr<Method> method_;
  // Made when nodata first meets weights of both signs.
  mutable std::once_flag counters_made_;
  mutable std::vector<std::unique_ptr<Method>> tap_counters_;
};

// `weights` must be whole. Throws a UsageError if their sum leaves int32.
std::shared_ptr<const Step> exact_correlation(const Weights& weights, double largest_pixel);

}  // namespace halotile
