#include "apps/scale/sinks.hpp"

#include <cstring>

namespace halotile {
namespace {

// The output function of SplitMix64, which maps no two numbers to one.
constexpr std::uint64_t mix(std::uint64_t z) {
  z = (z ^ (z >> 30)) * 0xBF58476D1CE4E5B9;
  z = (z ^ (z >> 27)) * 0x94D049BB133111EB;
  return z ^ (z >> 31);
}

}  // namespace

void DigestSink::write(const PixelView& pixels) {
  std::uint64_t sum = 0;
  for_each_row(pixels.box, [&](Index y, Index frame) {
    const std::uint64_t row = mix(mix(mix(image_ + 1) + frame) + y);
    const std::byte* next = pixels.row(y, frame);
    for (Index x = pixels.box.x.begin; x < pixels.box.x.end; ++x) {
      std::uint32_t bits = 0;
      std::memcpy(&bits, next, sizeof bits);
      next += sizeof bits;
      sum += mix(row + (static_cast<std::uint64_t>(x) << 32) + bits);
    }
  });
  sum_ += sum;
}

}  // namespace halotile
