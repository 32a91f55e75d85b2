// Deflate for byte planes. Most of a codec's time goes into looking for repeats, and the planes of
// filtered scans seldom have any: the low ones are noise, and the next is only skewed. So a sample
// of each plane decides whether it is stored, given Huffman codes alone, or searched by ISA-L.

#include "io/output/deflate.hpp"

#include <isa-l/igzip_lib.h>
#include <libdeflate.h>

#include <array>
#include <cstring>
#include <memory>
#include <vector>

#include "engine/error.hpp"
#include "engine/per_thread.hpp"
#include "engine/pixels.hpp"

namespace halotile {
namespace {

using Byte = std::uint8_t;
using Bytes = std::span<const Byte>;

constexpr Index most_planes = 4;
// Shorter segments do not pay for Huffman codes of their own.
constexpr Index shortest_coded_segment = 768;

enum class Treatment { store, huffman, search };

// What a thread keeps from one block to the next.
struct Scratch {
  isal_zstream stream;
  std::array<Byte, ISAL_DEF_LVL1_DEFAULT> search_tables;
  isal_huff_histogram histogram;
  std::array<isal_hufftables, most_planes> codes;
  std::vector<Byte> coded;
};

bool is_interleaved(Bytes bytes, BytePlanes planes) {
  return planes.count * planes.segment_bytes < std::ssize(bytes);
}

// Calls `visit` with some short runs from all over one plane, but for its first row.
template <typename Visit>
void sample_plane(Bytes bytes, BytePlanes planes, Index plane, const Visit& visit) {
  constexpr Index runs = 31;  // a prime, so that they do not all start in one column
  constexpr Index run_bytes = 64;
  const Index plane_bytes = std::ssize(bytes) / planes.count;
  for (Index run = 0; run < runs; ++run) {
    const Index at = (2 * run + 1) * plane_bytes / (2 * runs);
    const Index segment = at / planes.segment_bytes * planes.count + plane;
    const Index begin = segment * planes.segment_bytes +
                        std::min(at % planes.segment_bytes, planes.segment_bytes - run_bytes);
    if (begin >= planes.row_distance) visit(bytes.subspan(begin, run_bytes));
  }
}

// Leaves the counts of the sampled bytes in `histogram`.
Treatment choose_treatment(Bytes bytes, BytePlanes planes, Index plane,
                           isal_huff_histogram& histogram) {
  std::ranges::fill(histogram.lit_len_histogram, 0);
  std::ranges::fill(histogram.dist_histogram, 0);
  Index count = 0;
  Index like_left = 0;
  Index like_above = 0;
  sample_plane(bytes, planes, plane, [&](Bytes run) {
    for (const Byte& byte : run) {
      ++histogram.lit_len_histogram[byte];
      like_left += byte == (&byte)[-1] ? 1 : 0;
      like_above += byte == (&byte)[-planes.row_distance] ? 1 : 0;
    }
    count += std::ssize(run);
  });
  if (count == 0) return Treatment::search;
  // The chance that two bytes from anywhere are equal: 1/256 for noise.
  double chance = 0;
  for (const double n : histogram.lit_len_histogram) chance += n * (n - 1) / (count * count);
  const double neighbours = static_cast<double>(std::max(like_left, like_above)) / count;
  // Differences, which interleaved planes hold, have already used what neighbours have in common.
  if (neighbours > (is_interleaved(bytes, planes) ? 0.45 : std::min(0.45, chance + 0.15)))
    return Treatment::search;
  return chance < 1.15 / 256 ? Treatment::store : Treatment::huffman;
}

// Each of the three writes blocks that are not the last, ends on a whole byte, and gives that end.

Byte* store(Bytes segment, Byte* out) {
  while (!segment.empty()) {
    const auto size = static_cast<std::uint16_t>(std::min<std::size_t>(segment.size(), 0xFFFF));
    const std::array<std::uint16_t, 2> lengths{size, static_cast<std::uint16_t>(~size)};
    *out++ = 0;
    std::memcpy(out, lengths.data(), sizeof lengths);
    out = std::copy_n(segment.begin(), size, out + sizeof lengths);
    segment = segment.subspan(size);
  }
  return out;
}

// `out` must have room for the header and 15 bits a byte.
HALOTILE_VECTORIZED Byte* code_literals(Bytes segment, const isal_hufftables& codes, Byte* out) {
  std::memcpy(out, codes.deflate_hdr, codes.deflate_hdr_count + 1);
  *out &= ~1;  // ISA-L has marked it as the last block
  out += codes.deflate_hdr_count;
  std::uint64_t count = codes.deflate_hdr_extra_bits;
  std::uint64_t bits = *out & ((1U << count) - 1);
  const auto add = [&](int symbol) {
    bits |= std::uint64_t{codes.lit_table[symbol]} << count;
    count += codes.lit_table_sizes[symbol];
  };
  const auto flush = [&] {
    std::memcpy(out, &bits, sizeof bits);
    out += count / 8;
    bits >>= count & ~7U;
    count %= 8;
  };
  for (; segment.size() >= 3; segment = segment.subspan(3), flush()) {
    add(segment[0]);
    add(segment[1]);
    add(segment[2]);
  }
  for (const Byte byte : segment) add(byte);
  constexpr int end_of_block = 256;
  add(end_of_block);
  // An empty stored block leads to the next whole byte.
  count = round_up(static_cast<Index>(count) + 3, 8);
  flush();
  return std::ranges::copy(std::array<Byte, 4>{0, 0, 0xFF, 0xFF}, out).out;
}

// Without `codes`, ISA-L makes its own, which takes as long as searching 10 KB.
Byte* search(Bytes segment, isal_hufftables* codes, Scratch& scratch, std::span<Byte> out) {
  isal_zstream& stream = scratch.stream;
  isal_deflate_stateless_init(&stream);
  if (codes != nullptr) {
    isal_deflate_set_hufftables(&stream, codes, IGZIP_HUFFTABLE_CUSTOM);
  } else {
    stream.level = 1;
    stream.level_buf = scratch.search_tables.data();
    stream.level_buf_size = scratch.search_tables.size();
  }
  stream.flush = FULL_FLUSH;
  stream.next_in = const_cast<Byte*>(segment.data());
  stream.avail_in = segment.size();
  stream.next_out = out.data();
  stream.avail_out = out.size();
  if (const int status = isal_deflate_stateless(&stream); status != COMP_OK) {
    throw Error("Deflate failed with ISA-L's status {}", status);
  }
  return stream.next_out;
}

// Counts the symbols that a search finds in two segments of a plane.
void sample_search(Bytes bytes, BytePlanes planes, Index plane, isal_huff_histogram& histogram) {
  std::ranges::fill(histogram.lit_len_histogram, 0);
  const Index rows = std::ssize(bytes) / planes.segment_bytes / planes.count;
  for (const Index row : {rows / 4, 3 * rows / 4}) {
    const Byte* segment = &bytes[(row * planes.count + plane) * planes.segment_bytes];
    isal_update_histogram(const_cast<Byte*>(segment), static_cast<int>(planes.segment_bytes),
                          &histogram);
  }
}

// Also makes the codes that the segments of each plane share.
std::vector<Treatment> choose_treatments(Bytes bytes, BytePlanes planes, Scratch& scratch) {
  std::vector treatments(planes.count, Treatment::search);
  if (planes.count == 1 || planes.segment_bytes < shortest_coded_segment) return treatments;
  for (Index plane = 0; plane < planes.count; ++plane) {
    const Treatment treatment = choose_treatment(bytes, planes, plane, scratch.histogram);
    const bool shares_codes = treatment == Treatment::search && is_interleaved(bytes, planes);
    if (shares_codes) sample_search(bytes, planes, plane, scratch.histogram);
    if (shares_codes || treatment == Treatment::huffman)
      isal_create_hufftables(&scratch.codes.at(plane), &scratch.histogram);
    treatments[plane] = treatment;
  }
  return treatments;
}

}  // namespace

Index deflate(Bytes bytes, BytePlanes planes, std::span<Byte> out) {
  auto& scratch = per_thread<Scratch>();
  const Index size = std::ssize(bytes);
  const std::vector<Treatment> treatments = choose_treatments(bytes, planes, scratch);
  // Repeats between rows are found only in a block that is searched as one.
  const bool searches_all = std::ranges::count(treatments, Treatment::search) == planes.count;
  if (searches_all && is_interleaved(bytes, planes)) planes = {1, size};

  Byte* next = std::ranges::copy(std::array<Byte, 2>{0x78, 0x01}, out.data()).out;
  scratch.coded.resize(std::max<Index>(std::ssize(scratch.coded),
                                       ISAL_DEF_MAX_HDR_SIZE + 2 * planes.segment_bytes + 32));
  for (Index number = 0; number * planes.segment_bytes < size; ++number) {
    const Bytes segment = bytes.subspan(number * planes.segment_bytes, planes.segment_bytes);
    const Index plane = number % planes.count;
    isal_hufftables& codes = scratch.codes.at(plane);
    Byte* const coded = scratch.coded.data();
    Byte* end = coded + segment.size();
    if (treatments[plane] == Treatment::huffman) end = code_literals(segment, codes, coded);
    if (treatments[plane] == Treatment::search)
      end =
          search(segment, is_interleaved(bytes, planes) ? &codes : nullptr, scratch, scratch.coded);
    next = end < coded + segment.size() ? std::copy(coded, end, next) : store(segment, next);
  }
  next = std::ranges::copy(std::array<Byte, 2>{0x03, 0x00}, next).out;  // an empty last block
  const std::uint32_t adler = libdeflate_adler32(1, bytes.data(), bytes.size());
  for (const int shift : {24, 16, 8, 0}) *next++ = static_cast<Byte>(adler >> shift);
  return next - out.data();
}

}  // namespace halotile
