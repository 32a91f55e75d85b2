#pragma once

#include <array>
#include <filesystem>
#include <string>

#include "apps/preview/overview.hpp"

namespace halotile {

using Colour = std::array<std::uint8_t, 3>;

// How values become colours: greys between two percentiles, or blue and red about a white zero.
struct Stretch {
  float low = 0;
  float high = 1;
  bool diverging = false;

  static Stretch of(const std::vector<float>& values);
  Colour colour_of(float value) const;
  std::string legend() const;
};

struct Picture {
  Extent size;
  std::vector<Colour> colours;

  // Each value becomes a square of `zoom` pixels.
  void draw(const Overview& overview, const Stretch& stretch, Index zoom, Index left, Index top);
};

// Whether a PNG is one that `write_png` wrote. Nothing if the file is no PNG.
std::optional<bool> is_own_png(const std::filesystem::path& path);

// The file appears under its name when it is complete. Missing folders are created.
void write_png(const std::filesystem::path& path, const Picture& picture);

}  // namespace halotile
