#include "io/output/deflate.hpp"

#include <gtest/gtest.h>

#include "io/input/decompress.hpp"
#include "io/output/encoder.hpp"
#include "tests/support/dice.hpp"

namespace halotile {
namespace {

// Stretches of runs, skewed bytes and noise, so that a sample may well mislead.
std::vector<std::uint8_t> patchwork(Dice& dice, BytePlanes planes, Index rows) {
  std::vector<Index> spreads(planes.count, 1);
  const Index patience = dice.size(100'000);
  std::vector<std::uint8_t> bytes(planes.count * planes.segment_bytes * rows);
  for (Index i = 0; i < std::ssize(bytes); ++i) {
    Index& spread = spreads[i / planes.segment_bytes % planes.count];
    if ((i < planes.count * planes.segment_bytes && i % planes.segment_bytes == 0) ||
        dice.between(0, patience) == 0)
      spread = Index{1} << dice.between(0, 9);
    bytes[i] = static_cast<std::uint8_t>(dice.between(0, spread - 1));
  }
  return bytes;
}

TEST(Deflate, GivesBackEveryByteWithinTheBound) {
  for (unsigned seed = 0; seed < 300; ++seed) {
    Dice dice(seed);
    const Index rows = seed % 2 == 0 ? 1 : dice.size(40);
    const Index segment = rows == 1 ? dice.size(70'000) : dice.between(700, 1500);
    const BytePlanes planes{Index{1} << dice.between(0, 2), segment, dice.size(segment)};
    const std::vector<std::uint8_t> bytes = patchwork(dice, planes, rows);
    std::vector<std::uint8_t> coded(2 * encoded_bound(std::ssize(bytes)));
    coded.resize(deflate(bytes, planes, coded));
    ASSERT_LE(std::ssize(coded), encoded_bound(std::ssize(bytes))) << "seed " << seed;

    std::vector<std::uint8_t> back(bytes.size());
    const auto inflater = deflate_decompressor(feed_of(std::as_bytes(std::span(coded))));
    inflater->read(std::as_writable_bytes(std::span(back)));
    inflater->finish(0);
    ASSERT_EQ(back, bytes) << "seed " << seed;
  }
}

}  // namespace
}  // namespace halotile
