#include "io/output/tiff_directory.hpp"

#include <tiff.h>

#include <array>
#include <cmath>
#include <limits>

namespace halotile {
namespace {

void append_number(std::string& bytes, Index value, Index size) {
  bytes.append(reinterpret_cast<const char*>(&value), size);
}

template <typename T>
TiffField field_of(TIFFDataType type, const std::vector<T>& values) {
  return {static_cast<std::uint16_t>(type), std::ssize(values),
          std::string(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T))};
}

}  // namespace

TiffField tiff_text(std::string_view text) {
  return {TIFF_ASCII, std::ssize(text) + 1, std::string(text) + '\0'};
}

TiffField tiff_bytes(std::string bytes) { return {TIFF_BYTE, std::ssize(bytes), std::move(bytes)}; }

TiffField tiff_shorts(const std::vector<std::uint16_t>& values) {
  return field_of(TIFF_SHORT, values);
}

TiffField tiff_doubles(const std::vector<double>& values) { return field_of(TIFF_DOUBLE, values); }

TiffField tiff_longs(std::span<const Index> values, bool eight_bytes) {
  const std::uint16_t type = eight_bytes ? TIFF_LONG8 : TIFF_LONG;
  TiffField field{type, std::ssize(values)};
  for (const Index value : values) append_number(field.bytes, value, eight_bytes ? 8 : 4);
  return field;
}

TiffField tiff_long(Index value) { return tiff_longs(std::array{value}); }

TiffField tiff_rational(double value) {
  // The last convergent of the continued fraction that fits.
  constexpr double largest = std::numeric_limits<std::uint32_t>::max();
  std::array<double, 2> before{1, 0};
  double rest = std::clamp(value, 1 / largest, largest);
  std::array<double, 2> best{std::floor(rest), 1};
  while (rest > std::floor(rest)) {
    rest = 1 / (rest - std::floor(rest));
    const std::array next{std::floor(rest) * best[0] + before[0],
                          std::floor(rest) * best[1] + before[1]};
    if (next[0] > largest || next[1] > largest) break;
    before = best;
    best = next;
  }
  TiffField field{TIFF_RATIONAL, 1};
  for (const double part : best) append_number(field.bytes, static_cast<Index>(part), 4);
  return field;
}

std::string tiff_header(Index first_directory, bool big) {
  std::string bytes = "II";
  append_number(bytes, big ? TIFF_VERSION_BIG : TIFF_VERSION_CLASSIC, 2);
  if (big) append_number(bytes, 8, 4);  // the size of an offset
  append_number(bytes, first_directory, big ? 8 : 4);
  bytes.resize(16);
  return bytes;
}

void append_tiff_directory(std::string& bytes, Index base, TiffFields& fields, bool big,
                           bool last) {
  const Index word = big ? 8 : 4;
  const Index count_size = big ? 8 : 2;
  const Index values_at =
      base + std::ssize(bytes) + count_size + std::ssize(fields) * (4 + 2 * word) + word;
  std::string values;
  append_number(bytes, std::ssize(fields), count_size);
  for (auto& [tag, field] : fields) {
    append_number(bytes, tag, 2);
    append_number(bytes, field.type, 2);
    append_number(bytes, field.count, word);
    if (std::ssize(field.bytes) <= word) {
      bytes.append(field.bytes).append(word - field.bytes.size(), '\0');
      continue;
    }
    if (field.stored_at == 0) {
      field.stored_at = values_at + std::ssize(values);
      values.append(field.bytes).append(field.bytes.size() % 2, '\0');
    }
    append_number(bytes, field.stored_at, word);
  }
  append_number(bytes, last ? 0 : values_at + std::ssize(values), word);
  bytes += values;
}

}  // namespace halotile
