#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "engine/opencl/workspace.hpp"
#include "kernels/chain.hpp"
#include "kernels/needs.hpp"
#include "kernels/reference.hpp"

namespace halotile {

// What a step works on. The planes hold at least the step's footprint.
struct Operands {
  Plane input;
  std::span<const Plane> sides;
  Extent image;
};

// One link of a chain: its checked parameters, its passes on a device, and its reference.
class Step {
 public:
  virtual ~Step() = default;

  // How far a result depends on the input.
  virtual Halo halo() const { return {}; }

  // What the passes read of the input, which for an FFT is more than the halo.
  virtual Rect footprint(const Rect& output, Extent /*image*/) const {
    return expand(output, halo());
  }

  virtual Needs needs(Extent /*image*/, bool /*nodata*/) const { return {}; }

  // Images of one frame that are read beside the input. One of a single row serves every row.
  virtual std::vector<std::shared_ptr<Source>> side_inputs(const SourceLayout& /*input*/,
                                                           const ImageOpener& /*in_input*/) const {
    return {};
  }

  // What is known of the result before looking at it.
  virtual ValueRange bound(const ValueRange& input) const { return input; }

  // Enqueues the passes that fill `output`, with all nodata as one NaN, and gives its range.
  virtual ValueRange apply(Workspace& workspace, const Operands& operands,
                           const Plane& output) const = 0;

  // The same in float64 on the host. `input` holds at least the halo.
  virtual Estimate reference(const Estimate& input, std::span<const Estimate> sides,
                             const Rect& output) const = 0;

  // As Chain::offset_gain.
  virtual std::optional<double> offset_gain() const { return 1; }

  // The same step in integer arithmetic, for whole pixels up to this size, if there is one.
  virtual std::shared_ptr<const Step> exact(double /*largest_pixel*/) const { return nullptr; }

  virtual PixelType output_type() const { return PixelType::float32; }

  // Whether int32 is too coarse for the results.
  virtual bool gives_ratios() const { return false; }
};

}  // namespace halotile
