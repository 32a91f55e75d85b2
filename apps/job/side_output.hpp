#pragma once

#include <filesystem>

#include "engine/error.hpp"
#include "io/input.hpp"

namespace halotile {

// A report or a trace replaces an earlier one without asking, so a slip must not cost an image,
// whether it exists or the run is about to write it.
inline void refuse_image_as_side_output(const std::filesystem::path& path, bool is_output = false) {
  std::error_code absent;
  if (std::filesystem::is_directory(path, absent)) {
    throw UsageError("{} is a folder", path.string());
  }
  if (is_output || (std::filesystem::is_regular_file(path, absent) && detect_format(path))) {
    throw UsageError("{} is an image; --report and --trace need a file of their own",
                     path.string());
  }
}

}  // namespace halotile
