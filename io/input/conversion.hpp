#pragma once

#include <atomic>
#include <cstring>
#include <optional>
#include <string>
#include <vector>

#include "engine/pixels.hpp"
#include "io/sample_type.hpp"

namespace halotile {

// Stored samples of a rectangle in memory. Strides are in bytes, of either sign.
struct Samples {
  const std::byte* data;
  Index x_stride;
  Index y_stride;
};

// Turns stored samples into the pixels that devices take, with nodata marked.
class Conversion {
 public:
  // `to` is uint16 only for unsigned samples of up to 16 bits, and int32 only for int32.
  // With `exact`, an integer that float32 would change is an Error that starts with `name`.
  Conversion(SampleType from, PixelType to, const std::vector<double>& nodata, bool exact,
             std::string name);

  // The declared nodata values that a sample of this type can have.
  const std::vector<double>& marks() const { return marks_; }
  // Whether pixels are the stored bytes themselves.
  bool changes_nothing() const;
  // Whether a float64 was too large for float32, and so became nodata.
  bool overflowed() const { return overflowed_; }

  // `pixels` is of one frame.
  void operator()(const Samples& samples, const PixelView& pixels) const;

  // For pixels that the file does not hold: nodata if it is declared, else the stored value `fill`.
  void fill_hole(const std::byte* fill, const PixelView& pixels) const;
  bool holes_are_nodata() const { return !marks_.empty() || declares_nan_; }

 private:
  template <typename Stored>
  void convert(const Samples& samples, const PixelView& pixels) const;
  template <typename Value>
  void convert_run(const Value* values, const PixelView& pixels) const;

  SampleType from_;
  PixelType to_;
  std::vector<double> marks_;
  bool declares_nan_ = false;
  bool exact_;
  std::string name_;
  mutable std::atomic<bool> overflowed_ = false;
};

template <typename Word>
Word byte_swapped(Word word) {
  if constexpr (sizeof word == 2) return __builtin_bswap16(word);
  if constexpr (sizeof word == 4) return __builtin_bswap32(word);
  if constexpr (sizeof word == 8) return __builtin_bswap64(word);
  return word;
}

// Calls `visit` with an unsigned integer of that many bytes.
template <typename Visit>
void with_word(Index bytes, Visit&& visit) {
  if (bytes == 1) return visit(std::uint8_t{});
  if (bytes == 2) return visit(std::uint16_t{});
  if (bytes == 4) return visit(std::uint32_t{});
  return visit(std::uint64_t{});
}

}  // namespace halotile
