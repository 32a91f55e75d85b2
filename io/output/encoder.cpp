#include "io/output/encoder.hpp"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>
#include <zstd.h>

#include <cstring>
#include <memory>
#include <vector>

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
  std::vector<Byte> deflate_tables = std::vector<Byte>(ISAL_DEF_LVL1_DEFAULT);
  std::unique_ptr<isal_zstream> deflate = std::make_unique<isal_zstream>();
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

// A zlib stream by ISA-L, which on filtered scans is three to five times as fast as libdeflate and
// within 2% of its size. Each of the equal `sections` gets Huffman codes of its own, as ISA-L would
// not notice where one byte plane ends and a very different one begins.
Index deflate(Scratch& scratch, Index sections, std::span<std::byte> out) {
  const Index section_bytes = std::ssize(scratch.predicted) / sections;
  Byte* const begin = reinterpret_cast<Byte*>(out.data());
  Byte* next = begin;
  *next++ = 0x78;  // Deflate with a window of 32 KB, fastest
  *next++ = 0x01;
  for (Index section = 0; section < sections; ++section) {
    isal_zstream& stream = *scratch.deflate;
    isal_deflate_stateless_init(&stream);
    stream.level = 1;
    stream.level_buf = scratch.deflate_tables.data();
    stream.level_buf_size = scratch.deflate_tables.size();
    stream.end_of_stream = section + 1 == sections ? 1 : 0;
    stream.flush = stream.end_of_stream == 1 ? NO_FLUSH : FULL_FLUSH;
    stream.next_in = scratch.predicted.data() + section * section_bytes;
    stream.avail_in = section_bytes;
    stream.next_out = next;
    stream.avail_out = out.size() - (next - begin) - sizeof(std::uint32_t);
    if (const int status = isal_deflate_stateless(&stream); status != COMP_OK) {
      throw Error("Deflate failed with ISA-L's status {}", status);
    }
    next += stream.total_out;
  }
  const std::uint32_t adler =
      libdeflate_adler32(1, scratch.predicted.data(), scratch.predicted.size());
  for (const int shift : {24, 16, 8, 0}) *next++ = static_cast<Byte>(adler >> shift);
  return next - begin;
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
  thread_local Scratch scratch;
  const Shape block = coding.padded ? coding.block : pixels.box.shape();
  if (pixels.type == PixelType::uint16) {
    predict<std::uint16_t>(pixels, block, coding.prediction, scratch);
  } else {
    predict<std::uint32_t>(pixels, block, coding.prediction, scratch);
  }
  if (coding.compression == Compression::zstd) return zstd(scratch, out);
  const bool planes = coding.prediction == Prediction::shuffle;
  return deflate(scratch, planes ? bytes_per_pixel(pixels.type) : 1, out);
}

}  // namespace halotile
