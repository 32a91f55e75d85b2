#pragma once

#include <functional>

#include "engine/geometry.hpp"

namespace halotile {

struct JobProgress {
  Index files = 1;
  Index files_ended = 0;  // done, skipped or failed
  Index pixels = 0;       // computed by this run so far
  // What this run will compute in all. Files that are not open yet count as the mean of the others.
  double expected_pixels = 0;
};

// Called on the caller's thread about ten times a second. Returning false stops the work.
using KeepGoing = std::function<bool(const JobProgress&)>;

}  // namespace halotile
