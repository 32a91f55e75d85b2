#pragma once

#include <gmock/gmock.h>

#include "engine/in_memory.hpp"
#include "engine/opencl/devices.hpp"
#include "kernels/chain.hpp"
#include "tests/support/dice.hpp"

namespace halotile {

// Pixels with what a file would say about them.
struct Image {
  PixelBuffer pixels;
  std::optional<std::uint16_t> nodata;

  std::shared_ptr<Source> source() const {
    return std::make_shared<MemorySource>(pixels.view(), nodata);
  }
  Shape shape() const { return pixels.view().box.shape(); }
};

Image image_of(Extent size, const std::vector<double>& values, PixelType type = PixelType::uint16);
// With `gaps`, some single pixels and one patch are nodata.
Image noise(Dice& dice, Shape shape, PixelType type, bool gaps);

StepSpec kernel_of(Extent size, std::vector<double> weights);
StepSpec ones(Extent size);
// Weights with two decimals from `least` to 1.
StepSpec random_kernel(Dice& dice, Extent size, int least = -1);

// Opened once for each setting, so that their programs are built once.
Devices devices_for(const DeviceOptions& options = {});

// One run from memory to memory.
struct Trial {
  std::vector<StepSpec> steps;
  Border border;
  PixelType output = PixelType::float32;
  std::optional<Extent> tile;
  std::optional<Rect> region;
  std::map<std::string, const Image*> images;  // flats and darks by their names
  Devices devices;                             // the default ones, if empty

  Chain chain() const;
  PixelBuffer run(const Image& input) const;
  // The result in row order, with NaN for nodata.
  std::vector<double> values(const Image& input) const;
  testing::AssertionResult agrees_with_reference(const Image& input,
                                                 const PixelBuffer& result) const;
};

// Compares `part` with the window of `all` that starts at the region's corner.
testing::AssertionResult same_bits(const PixelBuffer& all, const PixelBuffer& part, Index x = 0,
                                   Index y = 0);

template <typename Kind, typename Work>
std::string message_of(const Work& work) {
  try {
    work();
  } catch (const Kind& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace halotile
