#pragma once

#include "apps/job/job.hpp"
#include "apps/job/progress.hpp"

namespace halotile {

struct PreviewJob {
  std::string input;
  std::filesystem::path output;
  std::vector<StepSpec> steps;  // with any, it shows a window before and after them
  Options options;
  Index longest_side = 1200;  // of the picture, at most
};

// Writes the PNG, and gives lines that say what it shows. None, if `keep_going` stopped it.
std::vector<std::string> write_preview(const PreviewJob& job, const KeepGoing& keep_going);

}  // namespace halotile
