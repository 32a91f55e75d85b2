#pragma once

#include <span>

#include "io/output.hpp"

namespace halotile {

// How the bytes of a block are rearranged so that they compress better.
enum class Prediction {
  none,
  horizontal,      // TIFF's predictor 2: differences of neighbouring integers
  floating_point,  // TIFF's predictor 3: each row by byte planes, then differences of bytes
  shuffle,         // HDF5's: the whole block by byte planes
};

struct BlockCoding {
  Shape block;
  // Whether a block at the edge of the output is filled up. The last strip of a TIFF is not.
  bool padded = true;
  Prediction prediction = Prediction::none;
  Compression compression = Compression::deflate;
};

// No block of this many bytes grows to more.
Index encoded_bound(Index bytes);

// Encodes the pixels of one block into `out`, which has room for the bound, and gives the size.
// Any number of threads may call it at once.
Index encode_block(const PixelView& pixels, const BlockCoding& coding, std::span<std::byte> out);

}  // namespace halotile
