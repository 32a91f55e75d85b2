#include "io/input/tiff/rows.hpp"

#include <bit>
#include <cmath>
#include <utility>

#include "engine/per_thread.hpp"
#include "io/input/conversion.hpp"

namespace halotile {
namespace {

using Byte = std::uint8_t;
struct Row : std::vector<Byte> {};

template <typename Word>
HALOTILE_VECTORIZED void swap_bytes(Word* words, Index count) {
  for (Index i = 0; i < count; ++i) words[i] = byte_swapped(words[i]);
}

// Running sums of 16 bytes of words, by adding them to themselves one, two, four... lanes further.
template <std::size_t by = 1, typename Vector, std::size_t... lane>
[[gnu::always_inline]] inline Vector running_sums(Vector words,
                                                  std::index_sequence<lane...> lanes) {
  if constexpr (by < sizeof...(lane)) {
    words += __builtin_shufflevector(Vector{}, words, (lane + sizeof...(lane) - by)...);
    return running_sums<2 * by>(words, lanes);
  }
  return words;
}

// Each word becomes the sum of itself and of every `distance`th word before it.
template <typename Word>
HALOTILE_VECTORIZED void accumulate(Word* words, Index count, Index distance) {
  using Vector [[gnu::vector_size(16)]] = Word;
  constexpr Index lanes = 16 / sizeof(Word);
  Index i = 0;
  for (Vector before{}; distance == 1 && i + lanes <= count; i += lanes) {
    Vector own{};
    std::memcpy(&own, words + i, sizeof own);
    own = running_sums(own, std::make_index_sequence<lanes>());
    const Vector sums = before + own;
    std::memcpy(words + i, &sums, sizeof sums);
    before += own[lanes - 1];
  }
  for (i = std::max(i, distance); i < count; ++i) words[i] += words[i - distance];
}

// The floating-point predictor stores the most significant bytes of a row first.
template <typename Word, int planes>
HALOTILE_VECTORIZED void join_planes(const Byte* __restrict bytes, Index count,
                                     Word* __restrict words) {
  for (Index i = 0; i < count; ++i) {
    Word word = 0;
    for (int plane = 0; plane < planes; ++plane) word = word << 8 | bytes[plane * count + i];
    words[i] = word;
  }
}

// Packed samples start at the highest bit. `bytes` must go on for 8 bytes past the row.
template <typename Word>
void unpack(const Byte* __restrict bytes, Index count, SampleType type, Word* __restrict words) {
  const bool is_signed = type.kind == SampleType::Kind::signed_integer;
  const int unused = 64 - type.bits;
  for (Index i = 0, bit = 0; i < count; ++i, bit += type.bits) {
    std::uint64_t window = 0;
    std::memcpy(&window, bytes + (bit >> 3), sizeof window);
    window = byte_swapped(window) << (bit & 7);
    words[i] = static_cast<Word>(is_signed ? static_cast<std::int64_t>(window) >> unused
                                           : window >> unused);
  }
}

// One sign bit, 7 of exponent and 16 of mantissa.
std::uint32_t widened_float24(std::uint32_t bits) {
  const float size =
      (bits & 0x7F0000) == 0x7F0000 ? NAN : std::bit_cast<float>((bits & 0x7FFFFF) << 7) * 0x1p64F;
  return std::bit_cast<std::uint32_t>(size) | (bits & 0x800000) << 8;
}

template <typename Word>
void restore_row(const PageKind& kind, const PageCoding& coding, const std::byte* stored,
                 Index stored_bytes, Word* words) {
  const Index count = coding.block.width * kind.interleaved();
  const bool is_packed = kind.type.bits != 8 * sizeof(Word);
  if (!is_packed && coding.predictor != PREDICTOR_FLOATINGPOINT) {
    if (coding.big_endian) swap_bytes(words, count);
    if (coding.predictor == PREDICTOR_HORIZONTAL) accumulate(words, count, kind.interleaved());
    return;
  }
  Row& row = per_thread<Row>();
  row.resize(stored_bytes + 8);
  std::memcpy(row.data(), stored, stored_bytes);
  if (coding.predictor == PREDICTOR_FLOATINGPOINT) {
    accumulate(row.data(), stored_bytes, kind.interleaved());
    is_packed ? join_planes<Word, 3>(row.data(), count, words)
              : join_planes<Word, sizeof(Word)>(row.data(), count, words);
  } else {
    // Whole bytes follow the file's byte order.
    for (Index i = 0; kind.type.bits == 24 && !coding.big_endian && i < count; ++i)
      std::swap(row[3 * i], row[3 * i + 2]);
    unpack(row.data(), count, kind.type, words);
  }
  if (is_packed && !kind.type.is_integer())
    std::transform(words, words + count, words, widened_float24);
}

}  // namespace

void restore_rows(const PageKind& kind, const PageCoding& coding, std::span<std::byte> bytes,
                  Index rows) {
  const Index count = coding.block.width * kind.interleaved();
  const Index stored_bytes = ceil_div(count * kind.type.bits, 8);
  with_word(kind.type.bytes(), [&]<typename Word>(Word) {
    // Rows grow as they are unpacked, so the last goes first.
    for (Index row = rows; row-- > 0;) {
      restore_row(kind, coding, &bytes[row * stored_bytes], stored_bytes,
                  reinterpret_cast<Word*>(bytes.data()) + row * count);
    }
  });
}

}  // namespace halotile
