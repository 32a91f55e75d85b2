#pragma once

#include <optional>
#include <string>
#include <vector>

#include "apps/job/progress.hpp"
#include "io/input.hpp"
#include "kernels/chain.hpp"

namespace halotile {

struct VerifyJob {
  ImageName input;
  std::filesystem::path output;
  bool every_pixel = false;
  Index seed = 0;  // of the random windows
  std::optional<int> threads;
};

struct Verification {
  Index windows = 0;
  Index pixels = 0;
  Index output_pixels = 0;
  bool stopped = false;
  std::vector<std::string> notes;
};

// Recomputes windows of an output on the host, with the steps and options of its record. Throws an
// Error that names the pixel if one is wrong.
Verification verify_output(const VerifyJob& job, const KeepGoing& keep_going);

}  // namespace halotile
