#include "io/input/conversion.hpp"

#include <array>
#include <bit>
#include <cmath>

#include "engine/error.hpp"

namespace halotile {
namespace {

struct Half {
  std::uint16_t bits;
};

template <typename Stored>
using WordOf = std::conditional_t<
    sizeof(Stored) == 1, std::uint8_t,
    std::conditional_t<sizeof(Stored) == 2, std::uint16_t,
                       std::conditional_t<sizeof(Stored) == 4, std::uint32_t, std::uint64_t>>>;

template <typename Stored>
auto value_of(WordOf<Stored> word) {
  if constexpr (std::is_same_v<Stored, Half>) {
    // The product moves the exponent, and normalises small values.
    const float size = std::bit_cast<float>((word & 0x7FFFU) << 13) * 0x1p112F;
    const std::uint32_t infinite = (word & 0x7C00) == 0x7C00 ? 0x7F800000 : 0;
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(size) | infinite |
                                (word & 0x8000U) << 16);
  } else {
    return std::bit_cast<Stored>(word);
  }
}

template <typename Stored, typename Value>
HALOTILE_VECTORIZED void gather(const std::byte* first, Index stride, Index count, bool swap,
                                Value* __restrict values) {
  const auto run = [&](Index step, bool swapping) __attribute__((always_inline)) {
    for (Index i = 0; i < count; ++i) {
      WordOf<Stored> word = 0;
      std::memcpy(&word, first + i * step, sizeof word);
      values[i] = value_of<Stored>(swapping ? byte_swapped(word) : word);
    }
  };
  // With a stride that is known when compiling, the loop runs in vector lanes.
  if (stride != sizeof(Stored)) return run(stride, swap);
  swap ? run(sizeof(Stored), true) : run(sizeof(Stored), false);
}

template <typename Value, typename Pixel>
HALOTILE_VECTORIZED void cast(const Value* __restrict values, Index count,
                              Pixel* __restrict pixels) {
  for (Index i = 0; i < count; ++i) pixels[i] = static_cast<Pixel>(values[i]);
}

template <typename Value, typename Pixel>
HALOTILE_VECTORIZED void mark(const Value* __restrict values, Index count, double declared,
                              Pixel nodata, Pixel* __restrict pixels) {
  // A declared value has passed through float64, which does not hold all 64-bit integers.
  using Compared = std::conditional_t<sizeof(Value) == 8, double, Value>;
  const auto wanted = static_cast<Compared>(declared);
  for (Index i = 0; i < count; ++i) {
    pixels[i] = static_cast<Compared>(values[i]) == wanted ? nodata : pixels[i];
  }
}

HALOTILE_VECTORIZED bool any_beyond(const float* pixels, Index count, float limit) {
  int found = 0;
  for (Index i = 0; i < count; ++i) found |= std::abs(pixels[i]) >= limit ? 1 : 0;
  return found != 0;
}

// The stored value that a declared one stands for, if the type has it.
std::optional<double> as_stored(double value, SampleType type) {
  if (!std::isfinite(value)) return std::nullopt;
  if (type.is_integer()) {
    const bool is_signed = type.kind == SampleType::Kind::signed_integer;
    const double end = std::ldexp(1, type.bits - (is_signed ? 1 : 0));
    const bool fits = value >= (is_signed ? -end : 0) && value <= end - 1;
    return fits && value == std::trunc(value) ? std::optional(value) : std::nullopt;
  }
  if (type.bits == 64) return value;
  if (type.bits == 16 && value != 0) {
    const int exponent = std::max(std::ilogb(value), -14) - 10;
    return std::ldexp(std::rint(std::ldexp(value, -exponent)), exponent);
  }
  // The largest float32 is declared with any number of digits.
  constexpr double largest = std::numeric_limits<float>::max();
  if (std::abs(std::abs(value) / largest - 1) < 2e-6) return std::copysign(largest, value);
  return std::abs(value) < largest ? std::optional(value) : std::nullopt;
}

}  // namespace

Conversion::Conversion(SampleType from, PixelType to, const std::vector<double>& nodata, bool exact,
                       std::string name)
    : from_(from), to_(to), exact_(exact), name_(std::move(name)) {
  for (const double value : nodata) {
    declares_nan_ |= !from.is_integer() && !std::isfinite(value);
    const std::optional<double> stored = as_stored(value, from);
    if (stored && std::ranges::count(marks_, *stored) == 0) marks_.push_back(*stored);
  }
}

bool Conversion::changes_nothing() const {
  if (from_.big_endian || from_.bytes() != bytes_per_pixel(to_)) return false;
  if (to_ == PixelType::float32) return !from_.is_integer() && marks_.empty();
  return marks_.size() <= 1;
}

template <typename Value>
void Conversion::convert_run(const Value* values, const PixelView& pixels) const {
  const Index count = pixels.box.x.size();
  if constexpr (std::is_unsigned_v<Value> && sizeof(Value) <= 2) {
    if (to_ == PixelType::uint16) {
      auto* out = reinterpret_cast<std::uint16_t*>(pixels.data);
      cast(values, count, out);
      for (std::size_t i = 1; i < marks_.size(); ++i) {
        mark(values, count, marks_[i], static_cast<std::uint16_t>(marks_[0]), out);
      }
      return;
    }
  }
  if (to_ == PixelType::int32) {
    std::memcpy(pixels.data, values, count * sizeof(Value));
    return;
  }
  auto* out = reinterpret_cast<float*>(pixels.data);
  cast(values, count, out);
  for (const double declared : marks_) mark(values, count, declared, nodata_float32, out);

  if constexpr (std::is_same_v<Value, double>) {
    if (!any_beyond(out, count, INFINITY)) return;
    for (Index i = 0; i < count; ++i) {
      if (std::isinf(out[i]) && std::isfinite(values[i])) overflowed_ = true;
    }
  } else if constexpr (std::is_integral_v<Value> && sizeof(Value) > 2) {
    if (!exact_ || !any_beyond(out, count, 0x1p24F)) return;
    for (Index i = 0; i < count; ++i) {
      if (std::isnan(out[i]) || std::abs(static_cast<double>(values[i])) <= 0x1p24) continue;
      const Index frame = pixels.box.frames.begin;
      throw Error(
          "{}: pixel {},{}{} is {}, beyond the +-16777216 that --dtype int32 keeps exact; use "
          "--dtype float32",
          name_, pixels.box.x.begin + i, pixels.box.y.begin,
          frame > 0 ? fmt::format(" of frame {}", frame) : "", values[i]);
    }
  }
}

template <typename Stored>
void Conversion::convert(const Samples& samples, const PixelView& pixels) const {
  using Value = decltype(value_of<Stored>(0));
  constexpr Index longest_run = 2048;
  std::array<Value, longest_run> values;
  const Box& box = pixels.box;
  const auto run = [&](Index x, Index y, Index length) {
    const Interval columns{x, std::min(x + length, box.x.end)};
    const std::byte* first =
        samples.data + (x - box.x.begin) * samples.x_stride + (y - box.y.begin) * samples.y_stride;
    gather<Stored>(first, samples.x_stride, columns.size(), from_.big_endian, values.data());
    convert_run(values.data(), pixels.crop({columns, {y, y + 1}, box.frames}));
  };
  // A transposed array is read in narrow columns, so that its cache lines serve several rows.
  const bool transposed = std::abs(samples.x_stride) > std::abs(samples.y_stride);
  const Index length = transposed ? 128 : longest_run;
  const Grid runs(box, {length, transposed ? 256 : 1, 1});
  for (Index i = 0; i < runs.size(); ++i) {
    const Box piece = runs.piece(i);
    for (Index y = piece.y.begin; y < piece.y.end; ++y) run(piece.x.begin, y, piece.x.size());
  }
}

void Conversion::operator()(const Samples& samples, const PixelView& pixels) const {
  if (changes_nothing() && samples.x_stride == from_.bytes()) {
    return for_each_row(pixels.box, [&](Index y, Index frame) {
      std::memcpy(pixels.row(y, frame), samples.data + (y - pixels.box.y.begin) * samples.y_stride,
                  pixels.row_bytes());
    });
  }
  if (!from_.is_integer()) {
    if (from_.bytes() == 2) return convert<Half>(samples, pixels);
    return from_.bytes() == 4 ? convert<float>(samples, pixels) : convert<double>(samples, pixels);
  }
  with_word(from_.bytes(), [&]<typename Word>(Word) {
    if (from_.kind == SampleType::Kind::unsigned_integer) return convert<Word>(samples, pixels);
    convert<std::make_signed_t<Word>>(samples, pixels);
  });
}

void Conversion::fill_hole(const std::byte* fill, const PixelView& pixels) const {
  if (!holes_are_nodata()) return (*this)({fill, 0, 0}, pixels);
  for_each_row(pixels.box, [&](Index y, Index frame) {
    const Index count = pixels.box.x.size();
    if (to_ == PixelType::uint16)
      std::fill_n(pixels.row<std::uint16_t>(y, frame), count, marks_[0]);
    if (to_ == PixelType::int32)
      std::fill_n(pixels.row<std::int32_t>(y, frame), count, nodata_int32);
    if (to_ == PixelType::float32) std::fill_n(pixels.row<float>(y, frame), count, nodata_float32);
  });
}

}  // namespace halotile
