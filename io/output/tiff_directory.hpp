#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/geometry.hpp"

// The bytes of little-endian TIFF directories. libtiff can only describe pixels that pass through
// it, and puts each directory after its page; outputs need pages end to end at known offsets.

namespace halotile {

struct TiffField {
  std::uint16_t type = 0;
  Index count = 0;
  std::string bytes;
  Index stored_at = 0;  // where the bytes already are in the file, so that pages can share them
};

// By tag, which is the order that a directory must have.
using TiffFields = std::map<std::uint32_t, TiffField>;

TiffField tiff_text(std::string_view text);
TiffField tiff_bytes(std::string bytes);
TiffField tiff_shorts(const std::vector<std::uint16_t>& values);
TiffField tiff_longs(std::span<const Index> values, bool eight_bytes = false);
TiffField tiff_long(Index value);
TiffField tiff_doubles(const std::vector<double>& values);
// The nearest fraction of two 32-bit numbers.
TiffField tiff_rational(double value);

// The first 16 bytes of a file.
std::string tiff_header(Index first_directory, bool big);

// Appends a directory and the values that are not stored yet to `bytes`, which start at the file's
// offset `base`, and notes where those went. Unless it is the last, the next one must follow.
void append_tiff_directory(std::string& bytes, Index base, TiffFields& fields, bool big, bool last);

}  // namespace halotile
