#include "apps/job/patterns.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "engine/error.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Calls `visit(path, entry)` for what `folder` holds under a matching name.
template <typename Visit>
void for_each_match(const fs::path& folder, const char* wildcards, const Visit& visit) {
  std::error_code error;
  fs::directory_iterator entries(folder.empty() ? "." : folder, error);
  if (error == std::errc::no_such_file_or_directory || error == std::errc::not_a_directory) return;
  // Passing over a folder that cannot be listed would leave scans out in silence.
  if (error) throw Error("{}: cannot list the folder: {}", folder.string(), error.message());
  for (const fs::directory_entry& entry : entries) {
    const fs::path name = entry.path().filename();
    if (fnmatch(wildcards, name.c_str(), FNM_PERIOD | FNM_NOESCAPE) == 0) {
      visit(folder / name, entry);
    }
  }
}

void descend(const fs::path& reached, fs::path::iterator part, const fs::path::iterator& end,
             std::vector<std::string>& found) {
  std::error_code ignored;
  if (part == end) {
    // A link to nothing is a match, so that it is reported as a bad input.
    if (fs::exists(fs::symlink_status(reached, ignored)) && !fs::is_directory(reached, ignored)) {
      found.push_back(reached.string());
    }
    return;
  }
  const auto next = std::next(part);
  if (!has_wildcards(part->native()) || fs::exists(reached / *part, ignored)) {
    descend(reached / *part, next, end, found);
  } else if (*part == "**") {
    descend(reached, next, end, found);
    for_each_match(reached, "*", [&](const fs::path& path, const fs::directory_entry& entry) {
      // Links to folders are not followed here, since they may form a cycle.
      if (!entry.is_symlink(ignored) && entry.is_directory(ignored))
        descend(path, part, end, found);
    });
  } else {
    for_each_match(reached, part->c_str(), [&](const fs::path& path, const fs::directory_entry&) {
      descend(path, next, end, found);
    });
  }
}

}  // namespace

bool has_wildcards(std::string_view name) {
  return name.find_first_of("*?[") != std::string_view::npos;
}

std::vector<std::string> match_files(const fs::path& folder, const fs::path& pattern) {
  const fs::path whole_pattern = pattern.filename() == "**" ? pattern / "*" : pattern;
  std::vector<std::string> found;
  descend(folder, whole_pattern.begin(), whole_pattern.end(), found);
  std::ranges::sort(found);
  return found;
}

}  // namespace halotile
