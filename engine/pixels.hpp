#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "engine/geometry.hpp"

// Marks a pixel loop that is also compiled for AVX2, which is picked when the program loads. The
// build then runs on any x86-64 machine. Sanitizers start too late for that choice.
#if defined(__x86_64__) && !defined(__clang__) && !defined(HALOTILE_SANITIZED)
#define HALOTILE_VECTORIZED __attribute__((target_clones("avx2", "default")))
#else
#define HALOTILE_VECTORIZED
#endif

namespace halotile {

// Sources give uint16 or float32; sinks take float32 or int32, and uint16 for test scans.
enum class PixelType { uint16, int32, float32 };

constexpr Index bytes_per_pixel(PixelType type) { return type == PixelType::uint16 ? 2 : 4; }

inline constexpr float nodata_float32 = std::numeric_limits<float>::quiet_NaN();  // 0x7FC00000
inline constexpr std::int32_t nodata_int32 = std::numeric_limits<std::int32_t>::min();

// Pixels in someone else's memory, addressed by their coordinates in the image.
struct PixelView {
  std::byte* data = nullptr;  // the first pixel of `box`
  PixelType type = PixelType::float32;
  Box box;
  Index row_pitch = 0;  // in pixels, as is the frame pitch
  Index frame_pitch = 0;

  template <typename T = std::byte>
  T* at(Index x, Index y, Index frame) const {
    const Index offset = (frame - box.frames.begin) * frame_pitch + (y - box.y.begin) * row_pitch +
                         (x - box.x.begin);
    return reinterpret_cast<T*>(data + offset * bytes_per_pixel(type));
  }
  template <typename T = std::byte>
  T* row(Index y, Index frame) const {
    return at<T>(box.x.begin, y, frame);
  }
  Index row_bytes() const { return box.x.size() * bytes_per_pixel(type); }

  // `part` must lie within `box`.
  PixelView crop(const Box& part) const {
    return {at(part.x.begin, part.y.begin, part.frames.begin), type, part, row_pitch, frame_pitch};
  }
  // The same memory under other coordinates.
  PixelView shifted(Index x, Index y, Index frames = 0) const {
    return {data, type, shift(box, x, y, frames), row_pitch, frame_pitch};
  }
};

// A view of memory without gaps between rows or frames.
inline PixelView dense_view(void* data, PixelType type, const Box& box) {
  return {static_cast<std::byte*>(data), type, box, box.x.size(), box.rect().area()};
}

// Calls `visit(y, frame)` for each row of a box, in file order.
template <typename Visit>
void for_each_row(const Box& box, Visit&& visit) {
  for (Index frame = box.frames.begin; frame < box.frames.end; ++frame) {
    for (Index y = box.y.begin; y < box.y.end; ++y) visit(y, frame);
  }
}

// Copies the pixels that both views cover. Their types must be equal.
void copy_pixels(const PixelView& from, const PixelView& to);

// Pixels that own their memory, at first all zero.
class PixelBuffer {
 public:
  PixelBuffer(PixelType type, const Box& box)
      : type_(type), box_(box), bytes_(box.volume() * bytes_per_pixel(type)) {}

  PixelView view() const { return dense_view(bytes_.data(), type_, box_); }

 private:
  PixelType type_;
  Box box_;
  mutable std::vector<std::byte> bytes_;  // views do not tell reading from writing
};

}  // namespace halotile
