#pragma once

#include <cstdint>
#include <optional>

#include "engine/pixels.hpp"

namespace halotile {

struct SourceLayout {
  Shape shape;
  // uint16 for unsigned samples of up to 16 bits, float32 for all others.
  PixelType type = PixelType::uint16;
  // The value that means nodata in a uint16 source. A float32 source gives NaN or an infinity.
  std::optional<std::uint16_t> nodata;
  // False if no pixel can be nodata: integers without a declared value.
  bool may_hold_nodata = false;
  // The samples are stored as integers of up to 16 bits, signed or not.
  bool short_integers = false;

  // The piece that must be decoded whole, and the cache that one such piece takes. Plain data
  // needs no cache.
  Shape chunk{1, 1, 1};
  Index chunk_bytes = 0;

  // `nodata` as pixel loops compare it: without one it is NaN, which equals nothing.
  float nodata_mark() const { return nodata ? static_cast<float>(*nodata) : nodata_float32; }
};

// Where pixels come from.
class Source {
 public:
  virtual ~Source() = default;

  virtual const SourceLayout& layout() const = 0;

  // Fills `pixels`, which has the layout's type and lies within the image. Several threads call
  // this at once, roughly in file order, with boxes that overlap. They may block, and may spread
  // their work over oneTBB.
  virtual void read(const PixelView& pixels) = 0;

  // Bounds the memory kept for decoded chunks. It is at least the layout's `chunk_bytes`.
  virtual void limit_cache(Index /*bytes*/) {}
};

}  // namespace halotile
