#pragma once

#include <vector>

#include "engine/sink.hpp"

namespace halotile {

// One frame, shrunk by averaging squares of pixels. A square that is mostly nodata gives NaN.
class Overview final : public Sink {
 public:
  // `mark` means nodata in uint16 pixels.
  Overview(Extent image, Index factor, float mark = nodata_float32);

  Shape block() const override { return {factor_, factor_, 1}; }
  void write(const PixelView& pixels) override;

  Extent size() const { return size_; }
  const std::vector<float>& values() const { return values_; }

 private:
  Index factor_;
  float mark_;
  Extent size_;
  std::vector<float> values_;
};

}  // namespace halotile
