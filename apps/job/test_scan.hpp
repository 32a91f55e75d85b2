#pragma once

#include <cstdint>

#include "engine/source.hpp"

namespace halotile {

// A synthetic 16-bit micrograph: cells, fibres and beads on an uneven background, under noise and
// hot pixels. The specimen drifts from frame to frame. A pixel follows from its coordinates and the
// seed alone, with the same bits on every machine.
class TestScan final : public Source {
 public:
  TestScan(Shape shape, std::uint64_t seed);

  const SourceLayout& layout() const override { return layout_; }
  void read(const PixelView& pixels) override;

 private:
  SourceLayout layout_;
  std::uint32_t seed_;
};

}  // namespace halotile
