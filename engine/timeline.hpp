#pragma once

#include <array>
#include <chrono>
#include <string_view>

#include "engine/geometry.hpp"

namespace halotile {

using Clock = std::chrono::steady_clock;

inline double seconds_between(Clock::time_point from, Clock::time_point to) {
  return std::chrono::duration<double>(to - from).count();
}

// The way of a tile, in order.
enum class Stage { read, upload, compute, download, write };

inline constexpr std::array all_stages{Stage::read, Stage::upload, Stage::compute, Stage::download,
                                       Stage::write};

constexpr std::string_view stage_name(Stage stage) {
  constexpr std::array names{"read", "upload", "compute", "download", "write"};
  return names.at(static_cast<std::size_t>(stage));
}

// One value for each stage.
template <typename T>
struct PerStage {
  std::array<T, all_stages.size()> values{};

  T& operator[](Stage stage) { return values[static_cast<std::size_t>(stage)]; }
  const T& operator[](Stage stage) const { return values[static_cast<std::size_t>(stage)]; }
};

struct TimeSpan {
  Clock::time_point begin;
  Clock::time_point end;

  double seconds() const { return seconds_between(begin, end); }
};

// When one tile passed each stage. A stage that it did not need has an empty span.
struct TileTrace {
  int device = 0;  // position in the run's list of devices
  int slot = 0;
  Box box;
  PerStage<TimeSpan> stages;
};

}  // namespace halotile
