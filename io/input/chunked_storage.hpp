#pragma once

#include "io/input/chunk_cache.hpp"
#include "io/input/storage.hpp"

namespace halotile {

// An array that is cut into equal chunks. Its axes are those before y, then y, x and a pixel's
// samples. Chunks are numbered in row order.
struct ChunkGrid {
  std::vector<Index> shape;
  std::vector<Index> chunk;
  Index sample_bytes = 2;

  Index decoded_bytes() const;
  // Its first index on each axis.
  std::vector<Index> corner_of(Index number) const;
};

// Gets the chunks of one format out of its files, for several threads at once.
class ChunkDecoder {
 public:
  virtual ~ChunkDecoder() = default;

  // Fills `bytes`, which has the size of a whole chunk, in row order. What lies beyond the array
  // may be left out. Gives false if the file does not hold the chunk.
  virtual bool decode(Index number, ChunkCache::Bytes& bytes) = 0;

  // Whether runs of chunks can only be decoded in order; and then the next that leads to `number`.
  virtual bool is_sequential() const { return false; }
  virtual Index next_towards(Index number) { return number; }

  // The stored value of pixels that are missing.
  virtual std::array<std::byte, 8> fill_value() const = 0;
};

// Throws an Error that starts with `name` if a chunk is larger than the limit.
std::unique_ptr<Storage> chunked_storage(const std::string& name, ChunkGrid grid,
                                         std::unique_ptr<ChunkDecoder> decoder);

}  // namespace halotile
