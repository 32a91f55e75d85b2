#pragma once

#include <memory>

#include "engine/opencl/workspace.hpp"
#include "kernels/needs.hpp"
#include "kernels/weights.hpp"

namespace halotile {

// One way to correlate pixels that hold no nodata with fixed weights.
class Method {
 public:
  virtual ~Method() = default;

  virtual Needs needs(Extent /*image*/) const { return {}; }

  // `input` holds the halo around `output`, or around the whole blocks that `output` touches.
  virtual void run(Workspace& workspace, const Plane& input, const Plane& output,
                   Extent image) const = 0;
};

inline constexpr Index largest_direct_side = 33;
constexpr bool fits_direct(Extent size) {
  return std::max(size.width, size.height) <= largest_direct_side;
}

// Beyond these sizes an FFT is faster, on CPUs and GPUs alike.
constexpr bool suits_direct(Extent size) { return size.area() <= 128 && fits_direct(size); }
constexpr bool suits_separable(Extent size) { return size.width + size.height <= 258; }

// `sums` is float32, or int32 for whole weights whose sums cannot overflow.
std::unique_ptr<Method> direct_method(const Weights& weights, PixelType sums = PixelType::float32);
std::unique_ptr<Method> separable_method(const Factors& factors, Halo halo);
std::unique_ptr<Method> fft_method(const Weights& weights);

}  // namespace halotile
