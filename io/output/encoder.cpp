#include "io/output/encoder.hpp"

#include <zstd.h>

#include <cstring>
#include <memory>
#include <vector>

#include "engine/per_thread.hpp"
#include "io/output/deflate.hpp"

namespace halotile {
namespace {

using Byte = std::uint8_t;

// Byte k of each value goes to `first + k * distance`.
HALOTILE_VECTORIZED void split_bytes(const std::uint32_t* __restrict values, Index count,
                                     Byte* __restrict first, Index distance) {
  for (int k = 0; k < 4; ++k) {
    Byte* plane = first + k * distance;
    for (Index i = 0; i < count; ++i) plane[i] = static_cast<Byte>(values[i] >> (8 * k));
  }
}

HALOTILE_VECTORIZED void split_bytes(const std::uint16_t* __restrict values, Index count,
                                     Byte* __restrict first, Index distance) {
  for (Index i = 0; i < count; ++i) first[i] = static_cast<Byte>(values[i]);
  for (Index i = 0; i < count; ++i) first[distance + i] = static_cast<Byte>(values[i] >> 8);
}

template <typename T>
HALOTILE_VECTORIZED void take_differences(const T* __restrict values, Index count,
                                          T* __restrict out) {
  out[0] = values[0];
  for (Index i = 1; i < count; ++i) out[i] = static_cast<T>(values[i] - values[i - 1]);
}

// What a thread keeps from one block to the next.
struct Scratch {
  std::vector<Byte> predicted;
  std::vector<Byte> padded_row;
  std::vector<Byte> row_planes;
  std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> zstd{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

// Fills `scratch.predicted` with a block of this shape, with zeros where `pixels` end. T is the
// unsigned integer of a pixel's size.
template <typename T>
void predict(const PixelView& pixels, Shape block, Prediction prediction, Scratch& scratch) {
  constexpr Index size = sizeof(T);
  const Index width = block.width;
  scratch.predicted.resize(block.volume() * size);
  scratch.row_planes.resize(width * size);
  const Box& box = pixels.box;
  Index done = 0;
  const Box padded = shift(whole(block), box.x.begin, box.y.begin, box.frames.begin);
  for_each_row(padded, [&](Index y, Index frame) {
    const bool inside = box.y.contains(y) && box.frames.contains(frame);
    const T* row = inside ? pixels.row<T>(y, frame) : nullptr;
    if (!inside || box.x.size() < width) {
      scratch.padded_row.assign(width * size, 0);
      if (inside) std::memcpy(scratch.padded_row.data(), row, pixels.row_bytes());
      row = reinterpret_cast<const T*>(scratch.padded_row.data());
    }
    // A block's rows are too short and too far apart for the processor to see them coming.
    for (Index x = box.x.begin; inside && y + 2 < box.y.end && x < box.x.end; x += 64 / size)
      __builtin_prefetch(pixels.at(x, y + 2, frame), 0, 2);
    Byte* out = scratch.predicted.data() + done * size;
    switch (prediction) {
      case Prediction::none:
        std::memcpy(out, row, width * size);
        break;
      case Prediction::horizontal:
        take_differences(row, width, reinterpret_cast<T*>(out));
        break;
      case Prediction::floating_point:  // the most significant byte comes first
        split_bytes(row, width, scratch.row_planes.data() + (size - 1) * width, -width);
        take_differences(scratch.row_planes.data(), width * size, out);
        break;
      case Prediction::shuffle:
        split_bytes(row, width, scratch.predicted.data() + done, block.volume());
        break;
    }
    done += width;
  });
}

BytePlanes planes_of(Shape block, Index pixel_bytes, Prediction prediction) {
  const Index row_bytes = block.width * pixel_bytes;
  if (prediction == Prediction::shuffle) return {pixel_bytes, block.volume(), block.width};
  if (prediction == Prediction::floating_point) return {pixel_bytes, block.width, row_bytes};
  return {1, block.volume() * pixel_bytes, row_bytes};
}

Index zstd(Scratch& scratch, std::span<std::byte> out) {
  constexpr int level = 1;
  const std::size_t size =
      ZSTD_compressCCtx(scratch.zstd.get(), out.data(), out.size(), scratch.predicted.data(),
                        scratch.predicted.size(), level);
  if (ZSTD_isError(size) != 0) throw Error("zstd failed: {}", ZSTD_getErrorName(size));
  return static_cast<Index>(size);
}

}  // namespace

Index encoded_bound(Index bytes) { return bytes + bytes / 128 + 128; }

Index encode_block(const PixelView& pixels, const BlockCoding& coding, std::span<std::byte> out) {
  auto& scratch = per_thread<Scratch>();
  const Shape block = coding.padded ? coding.block : pixels.box.shape();
  if (pixels.type == PixelType::uint16) {
    predict<std::uint16_t>(pixels, block, coding.prediction, scratch);
  } else {
    predict<std::uint32_t>(pixels, block, coding.prediction, scratch);
  }
  if (coding.compression == Compression::zstd) return zstd(scratch, out);
  return deflate(scratch.predicted,
                 planes_of(block, bytes_per_pixel(pixels.type), coding.prediction),
                 {reinterpret_cast<Byte*>(out.data()), out.size()});
}

}  // namespace halotile
