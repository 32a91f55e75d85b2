#include "apps/job/test_scan.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

// Only integer hashes and float sums and products are used here, so no maths library has a say in
// the bits.
namespace halotile {
namespace {

constexpr std::uint32_t scramble(std::uint32_t h) {
  h = (h ^ (h >> 16)) * 0x7feb352dU;
  h = (h ^ (h >> 15)) * 0x846ca68bU;
  return h ^ (h >> 16);
}

constexpr std::uint32_t hash(std::uint32_t seed, Index value) {
  return scramble(seed * 0x9e3779b1U + static_cast<std::uint32_t>(value) + 1);
}

// A number within 0..1 that belongs to a point of a lattice.
constexpr float draw(std::uint32_t seed, Index x, Index y) {
  return static_cast<float>(hash(hash(seed, y), x) >> 8) * 0x1p-24F;
}

constexpr float ease(float t) { return t * t * (3 - 2 * t); }

// The larger of `value` and 0, in a form that compilers turn into vector code.
inline float positive(float value) { return 0.5F * (value + std::abs(value)); }

// Rows are made in pieces that stay in the first-level cache.
constexpr Index longest_run = 2048;

// A piece of one row of the specimen.
struct Run {
  Interval x;
  Index y = 0;
};

// Adds smooth hills of up to `height`, about `period` pixels wide.
HALOTILE_VECTORIZED void add_hills(float* values, const Run& run, std::uint32_t seed, int period,
                                   float height) {
  const float step = 1.0F / static_cast<float>(period);
  const Index row = run.y / period;
  const float down = ease(static_cast<float>(run.y % period) * step);
  const auto post = [&](Index column) {
    return height * (draw(seed, column, row) * (1 - down) + draw(seed, column, row + 1) * down);
  };
  const Interval columns = cells(run.x, period);
  float right = post(columns.begin);
  for (Index column = columns.begin; column < columns.end; ++column) {
    const float left = right;
    right = post(column + 1);
    const Interval x = intersect(run.x, {column * period, (column + 1) * period});
    const auto first = static_cast<int>(x.begin - column * period);
    float* to = values + (x.begin - run.x.begin);
    for (int i = 0, n = static_cast<int>(x.size()); i < n; ++i) {
      to[i] += left + (right - left) * ease(static_cast<float>(first + i) * step);
    }
  }
}

// Winding fibres are a contour line of some hills.
HALOTILE_VECTORIZED void add_fibres(float* values, const Run& run, std::uint32_t seed, int period,
                                    float brightness) {
  std::array<float, longest_run> hills{};
  add_hills(hills.data(), run, hash(seed, 0), period, 0.75F);
  add_hills(hills.data(), run, hash(seed, 1), period * 3 / 7, 0.25F);
  const float sharpness = 0.4F * static_cast<float>(period);
  for (Index i = 0; i < run.x.size(); ++i) {
    values[i] += brightness * ease(positive(1 - sharpness * std::abs(hills[i] - 0.5F)));
  }
}

// Round bodies, at most one in each square of a grid.
struct Bodies {
  int pitch;
  float share;   // of the squares that hold one
  float radius;  // of the largest
  float plasma;  // the brightness of each part
  float membrane;
  float nucleus;
};

HALOTILE_VECTORIZED void add_bodies(float* values, const Run& run, std::uint32_t seed,
                                    const Bodies& kind) {
  const Index row = run.y / kind.pitch;
  const Interval columns = cells(run.x, kind.pitch);
  const std::uint32_t row_seed = hash(seed, row);
  for (Index column = columns.begin; column < columns.end; ++column) {
    const std::uint32_t body = hash(row_seed, column);
    const auto trait = [&](int byte) { return static_cast<float>(body >> (8 * byte) & 255) / 255; };
    if (trait(0) > kind.share) continue;
    const float radius = kind.radius * (0.45F + 0.55F * trait(1));
    const float room = static_cast<float>(kind.pitch) - 2 * radius;
    const float v = (static_cast<float>(run.y % kind.pitch) - room * trait(2)) / radius - 1;
    if (v * v >= 1) continue;

    const float left = room * trait(3);
    const Index origin = column * kind.pitch;
    const Interval x = intersect(run.x, {origin + static_cast<Index>(left),
                                         origin + static_cast<Index>(left + 2 * radius) + 1});
    const float gain = 1 - 0.5F * trait(0) / kind.share;
    const float nucleus_u = 0.5F * trait(2) - 0.25F;
    const float nucleus_v = v - (0.5F * trait(3) - 0.25F);
    const float scale = 1 / radius;
    const auto first = static_cast<int>(x.begin - origin);
    for (int i = 0, n = static_cast<int>(x.size()); i < n; ++i) {
      const float u = (static_cast<float>(first + i) - left) * scale - 1;
      const float depth = positive(1 - u * u - v * v);
      const float rim = positive(1 - 7 * std::abs(depth - 1.0F / 7));
      const float core =
          positive(1 - 7 * ((u - nucleus_u) * (u - nucleus_u) + nucleus_v * nucleus_v));
      values[x.begin - run.x.begin + i] +=
          gain * (kind.plasma * depth * (2 - depth) + kind.membrane * ease(rim) +
                  kind.nucleus * core * (2 - core));
    }
  }
}

// The detector's noise grows with the signal, and one pixel in 8192 is hot.
HALOTILE_VECTORIZED void detect(const float* values, Interval x, std::uint32_t row_seed,
                                std::uint16_t* pixels) {
  const auto first = static_cast<std::uint32_t>(x.begin);
  for (std::uint32_t i = 0, n = static_cast<std::uint32_t>(x.size()); i < n; ++i) {
    const std::uint32_t h = scramble(row_seed ^ (first + i) * 0x9e3779b1U);
    const auto bell = static_cast<int>((h & 255) + (h >> 8 & 255) + (h >> 16 & 255) + (h >> 24));
    const float noise = static_cast<float>(bell - 510) * (11 + values[i] * 0.0006F);
    const int hot = (h * 0x2c1b3c6dU) >> 19 == 0 ? 40000 : 0;
    pixels[i] =
        static_cast<std::uint16_t>(std::clamp(static_cast<int>(values[i] + noise) + hot, 0, 65535));
  }
}

void draw_specimen(std::span<float> values, const Run& run, std::uint32_t seed) {
  constexpr std::array<Bodies, 4> kinds{{{211, 0.6F, 70, 4000, 11000, 13000},
                                         {127, 0.4F, 36, 5000, 10000, 12000},
                                         {71, 0.3F, 12, 3000, 9000, 0},
                                         {43, 0.25F, 4.5F, 16000, 0, 0}}};
  std::ranges::fill(values, 7500.0F);
  add_hills(values.data(), run, hash(seed, 0), 613, 5000);
  add_fibres(values.data(), run, hash(seed, 1), 263, 6500);
  Index layer = 2;
  for (const Bodies& kind : kinds) add_bodies(values.data(), run, hash(seed, layer++), kind);
}

}  // namespace

TestScan::TestScan(Shape shape, std::uint64_t seed)
    : layout_{.shape = shape, .type = PixelType::uint16, .short_integers = true},
      seed_(hash(hash(0, static_cast<Index>(seed >> 32)), static_cast<Index>(seed))) {}

void TestScan::read(const PixelView& pixels) {
  std::array<float, longest_run> values{};
  for_each_row(pixels.box, [&](Index y, Index frame) {
    const std::uint32_t row_seed = hash(hash(~seed_, frame), y);
    for (Index left = pixels.box.x.begin; left < pixels.box.x.end; left += longest_run) {
      const Interval x = intersect(pixels.box.x, {left, left + longest_run});
      draw_specimen(std::span(values).first(x.size()), {shift(x, 2 * frame), y + frame}, seed_);
      detect(values.data(), x, row_seed, pixels.at<std::uint16_t>(left, y, frame));
    }
  });
}

}  // namespace halotile
