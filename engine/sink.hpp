#pragma once

#include <optional>

#include "engine/pixels.hpp"

namespace halotile {

// Where results go. Coordinates are the output's own: its first pixel is 0,0 on frame 0.
class Sink {
 public:
  virtual ~Sink() = default;

  // Every box written is made of whole blocks of this shape, cut only by the edge of the output.
  virtual Shape block() const { return {1, 1, 1}; }

  // Takes finished pixels, from several threads at once and in any order. They may block, and may
  // spread their work over oneTBB.
  virtual void write(const PixelView& pixels) = 0;

  // The memory where `box` belongs, if the sink is an array. A device that works in host memory
  // then puts its results there, and `write` is not called for that box.
  virtual std::optional<PixelView> memory_for(const Box& /*box*/) { return std::nullopt; }
};

}  // namespace halotile
