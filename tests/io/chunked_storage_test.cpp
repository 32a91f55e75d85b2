#include "io/input/chunked_storage.hpp"

#include <gtest/gtest.h>

#include <future>

#include "tests/support/dice.hpp"

namespace halotile {
namespace {

// Chunks of the test pattern, on one plane.
class CountingDecoder final : public ChunkDecoder {
 public:
  CountingDecoder(ChunkGrid grid, std::atomic<Index>& count)
      : grid_(std::move(grid)), count_(count) {}

  std::array<std::byte, 8> fill_value() const override { return {}; }
  bool decode(Index number, ChunkCache::Bytes& bytes) override {
    ++count_;
    const std::vector<Index> corner = grid_.corner_of(number);
    const Box box = shift(whole(Shape{grid_.chunk[1], grid_.chunk[0]}), corner[1], corner[0]);
    fill_with_pattern(dense_view(bytes.data(), PixelType::uint16, box));
    return true;
  }

 private:
  ChunkGrid grid_;
  std::atomic<Index>& count_;
};

// Four threads read overlapping tiles of 64x64. Gives the number of chunks that were decoded.
Index decodes_for(Extent chunk, Index cached_chunks) {
  constexpr Shape image{1386, 585};
  const ChunkGrid grid{{image.height, image.width, 1}, {chunk.height, chunk.width, 1}};
  std::atomic<Index> decodes = 0;
  const auto storage =
      chunked_storage("test", grid, std::make_unique<CountingDecoder>(grid, decodes));
  storage->limit_cache(cached_chunks * storage->chunk_bytes());
  const Conversion as_stored({}, PixelType::uint16, {}, false, "test");
  const Grid tiles(whole(image), {64, 64, 1});
  std::atomic<Index> next = 0;
  std::atomic<Index> wrong = 0;
  const auto read_tiles = [&] {
    for (Index i = next++; i < tiles.size(); i = next++) {
      const Box box =
          intersect(on_frames(expand(tiles.piece(i).rect(), {8, 8, 8, 8}), {0, 1}), whole(image));
      const PixelBuffer pixels(PixelType::uint16, box);
      storage->read({std::array<Index, 1>{}, 0, pixels.view(), as_stored});
      for_each_pixel(box, [&](Index x, Index y, Index frame) {
        if (*pixels.view().at<std::uint16_t>(x, y, frame) != pattern(x, y, frame)) ++wrong;
      });
    }
  };
  std::array<std::future<void>, 4> threads;
  for (auto& thread : threads) thread = std::async(std::launch::async, read_tiles);
  for (auto& thread : threads) thread.get();
  EXPECT_EQ(wrong, 0);
  return decodes;
}

TEST(Chunks, OneThatIsLargerThanAllTilesIsDecodedOnce) {
  EXPECT_EQ(decodes_for({1386, 585}, 1), 1);
}

TEST(Chunks, AreDecodedOnceWhateverTheHalo) { EXPECT_EQ(decodes_for({100, 50}, 14 * 12), 14 * 12); }

TEST(Chunks, ACacheOfOneIsSlowButRight) { EXPECT_GT(decodes_for({100, 50}, 1), 14 * 12); }

}  // namespace
}  // namespace halotile
