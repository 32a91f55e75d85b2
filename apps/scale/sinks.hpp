#pragma once

#include <atomic>

#include "engine/sink.hpp"

namespace halotile {

// Leaves results in staging memory, so that a run ends with the download.
class NullSink final : public Sink {
 public:
  void write(const PixelView& /*pixels*/) override {}
};

// Adds up a hash of each pixel's bits and place. The sum does not depend on how the image was cut,
// nor on the order of the pieces.
class DigestSink final : public Sink {
 public:
  // `image` tells the outputs of a batch apart. `sum` must outlive the sink.
  DigestSink(Index image, std::atomic<std::uint64_t>& sum) : image_(image), sum_(sum) {}

  void write(const PixelView& pixels) override;

 private:
  Index image_;
  std::atomic<std::uint64_t>& sum_;
};

}  // namespace halotile
