#include "apps/preview/picture.hpp"

#include <png.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

#include "apps/job/report.hpp"
#include "engine/error.hpp"

namespace halotile {
namespace {

constexpr Colour nodata_colour{46, 160, 110};
constexpr std::string_view software = "halotile preview";

Colour between(const Colour& from, const Colour& to, float share) {
  Colour colour{};
  for (std::size_t i = 0; i < colour.size(); ++i) {
    colour[i] = static_cast<std::uint8_t>(static_cast<float>(from[i]) +
                                          share * static_cast<float>(to[i] - from[i]));
  }
  return colour;
}

std::string encode_png(const Picture& picture) {
  std::string bytes;
  const auto fail = [](png_structp, png_const_charp message) {
    throw Error("cannot make a PNG: {}", message);
  };
  struct Writer {
    png_structp png;
    png_infop info = png_create_info_struct(png);
    ~Writer() { png_destroy_write_struct(&png, &info); }
  } writer{png_create_write_struct(PNG_LIBPNG_VER_STRING, nullptr, fail, nullptr)};
  auto& [png, info] = writer;
  const auto append = [](png_structp from, png_bytep data, std::size_t size) {
    static_cast<std::string*>(png_get_io_ptr(from))->append(data, data + size);
  };
  png_set_write_fn(png, &bytes, append, [](png_structp) {});
  const bool is_grey = std::ranges::all_of(
      picture.colours, [](const Colour& c) { return c[0] == c[1] && c[1] == c[2]; });
  png_set_IHDR(png, info, picture.size.width, picture.size.height, 8,
               is_grey ? PNG_COLOR_TYPE_GRAY : PNG_COLOR_TYPE_RGB, PNG_INTERLACE_NONE,
               PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
  std::string key = "Software";
  std::string value(software);
  const png_text text{
      .compression = PNG_TEXT_COMPRESSION_NONE, .key = key.data(), .text = value.data()};
  png_set_text(png, info, &text, 1);
  // Noise has no long matches, so looking for runs alone is as small and four times as fast.
  constexpr int run_length_strategy = 3;
  png_set_compression_strategy(png, run_length_strategy);
  png_set_filter(png, 0, PNG_FILTER_SUB);
  png_write_info(png, info);
  std::vector<png_byte> greys(picture.size.width);
  for (Index y = 0; y < picture.size.height; ++y) {
    const Colour* row = &picture.colours[y * picture.size.width];
    std::transform(row, row + greys.size(), greys.begin(),
                   [](const Colour& colour) { return colour[0]; });
    png_write_row(png, is_grey ? greys.data() : row->data());
  }
  png_write_end(png, nullptr);
  return bytes;
}

}  // namespace

Stretch Stretch::of(const std::vector<float>& values) {
  // A prime step, so that the sample does not fall on a few columns.
  const std::size_t step = values.size() > 200'000 ? 11 : 1;
  std::vector<float> sample;
  for (std::size_t i = 0; i < values.size(); i += step) {
    if (std::isfinite(values[i])) sample.push_back(values[i]);
  }
  if (sample.empty()) return {};
  const auto percentile = [&](double share) {
    const auto at = sample.begin() + std::lround(share * static_cast<double>(sample.size() - 1));
    std::ranges::nth_element(sample, at);
    return *at;
  };
  Stretch stretch{percentile(0.005), percentile(0.995)};
  if (stretch.low == stretch.high) stretch = {percentile(0), percentile(1)};
  // A few values just under zero are noise on a dark background.
  const float reach = std::max(-stretch.low, stretch.high);
  if (std::min(-stretch.low, stretch.high) > 0.15F * reach) return {-reach, reach, true};
  return stretch;
}

Colour Stretch::colour_of(float value) const {
  if (!std::isfinite(value)) return nodata_colour;
  const float share =
      high > low ? std::clamp((value / 2 - low / 2) / (high / 2 - low / 2), 0.0F, 1.0F) : 0.5F;
  if (!diverging) {
    const auto grey = static_cast<std::uint8_t>(255.99F * share);
    return {grey, grey, grey};
  }
  constexpr std::array<Colour, 5> stops{
      {{10, 50, 110}, {80, 150, 200}, {248, 248, 248}, {225, 110, 80}, {120, 5, 30}}};
  const int stop = std::min(static_cast<int>(4 * share), 3);
  return between(stops.at(stop), stops.at(stop + 1), 4 * share - static_cast<float>(stop));
}

std::string Stretch::legend() const {
  return fmt::format(
      fmt::runtime(diverging ? "blue {:.5g}, white 0, red {:.5g}" : "black {:.5g}, white {:.5g}"),
      low, high);
}

void Picture::draw(const Overview& overview, const Stretch& stretch, Index zoom, Index left,
                   Index top) {
  const auto [width, height] = overview.size();
  for (Index y = 0; y < height * zoom; ++y) {
    Colour* row = &colours[(top + y) * size.width + left];
    const float* values = &overview.values()[y / zoom * width];
    for (Index x = 0; x < width; ++x)
      std::fill_n(row + x * zoom, zoom, stretch.colour_of(values[x]));
  }
}

std::optional<bool> is_own_png(const std::filesystem::path& path) {
  std::string head(128, '\0');
  if (std::filesystem::is_regular_file(path))
    std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  return head.starts_with("\x89PNG") ? std::optional(head.find(software) != head.npos)
                                     : std::nullopt;
}

void write_png(const std::filesystem::path& path, const Picture& picture) {
  const std::filesystem::path partial =
      path.parent_path() / fmt::format(".{}.{}", path.filename().string(), getpid());
  std::error_code error;
  try {
    write_text_file(partial, encode_png(picture));
    std::filesystem::rename(partial, path, error);
    if (error) throw Error("{}: cannot write: {}", path.string(), error.message());
  } catch (const Error&) {
    std::filesystem::remove(partial, error);
    throw;
  }
}

}  // namespace halotile
