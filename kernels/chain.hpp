#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/border.hpp"
#include "engine/run.hpp"
#include "kernels/reference.hpp"
#include "kernels/step_spec.hpp"

namespace halotile {

// Opens an image that a step names: "flat.tif", "file.h5:/dataset", or ":/dataset" in the input.
// A relative name has already been joined to the step's folder.
using ImageOpener = std::function<std::shared_ptr<Source>(const std::string& name)>;

struct ChainOptions {
  Border border;
  PixelType output = PixelType::float32;
  std::optional<Index> memory;  // the run's bound, of which averaged flats may take a share
};

// A step as an output's record holds it. Equal records mean equal results from equal images.
struct StepRecord {
  // Numbers in one spelling, defaults filled in, file names joined to their folder.
  StepSpec spec;
  std::vector<std::string> image_keys;   // parameters that name flats and darks
  std::vector<std::string> kernel_keys;  // parameters that name a kernel file
  std::string weights_hash;              // of that file's weights
};

// A chain of steps made ready for one kind of input.
struct BoundChain {
  std::shared_ptr<const Filter> filter;
  bool may_give_nodata = false;
  // Tiles waste no work if they are whole multiples of this. 1x1 unless an FFT is used.
  Extent block{1, 1};

  bool uses_fft() const { return block.area() > 1; }
};

// Checked steps with their weights. It needs no device, and several threads may use it at once.
class Chain {
 public:
  // Throws a UsageError that names the step and the key. Each image is opened once.
  Chain(const std::vector<StepSpec>& steps, const ChainOptions& options, const ImageOpener& open);

  const std::vector<StepRecord>& records() const;

  // What a constant added to the input adds to the output, per unit: the product of the kernels'
  // sums. Nothing if the input's scale and offset cannot be carried to the output.
  std::optional<double> offset_gain() const;

  // `open_in_input` serves the names that start with ":/". Throws if a flat does not fit.
  BoundChain bind(const SourceLayout& input, const ImageOpener& open_in_input = {}) const;

  // Recomputes `result`, a small window of one frame in the image's coordinates, on the host.
  std::optional<Mismatch> compare(Source& input, const ImageOpener& open_in_input,
                                  const PixelView& result) const;

 private:
  struct State;
  std::shared_ptr<State> state_;
};

// Each step's syntax and meaning, for help texts.
struct StepHelp {
  std::string_view name;
  std::string_view parameters;
  std::string_view meaning;

  std::vector<std::string> keys() const;
};
std::vector<StepHelp> step_help();

// Runs a known answer of every step and method on a device. Throws a DeviceError at a wrong one.
void check_device(const std::shared_ptr<Device>& device);

}  // namespace halotile
