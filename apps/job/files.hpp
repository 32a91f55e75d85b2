#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "engine/geometry.hpp"

namespace halotile {

// The device and the inode: equal for one file under all its names and links.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

// Follows links. Nothing if there is no such file.
std::optional<FileId> file_id(const std::filesystem::path& path);

// The files that a job reads, and so never replaces.
class ProtectedFiles {
 public:
  ProtectedFiles() = default;
  explicit ProtectedFiles(const std::vector<std::filesystem::path>& paths);

  void add(const std::filesystem::path& path);

  // Throws if `path` is one of them, under whatever name.
  void check_output(const std::filesystem::path& path) const;

  // A report, a trace or a plot replaces an earlier one without asking, so a slip must not cost an
  // image either. An empty path passes.
  void check_report(const std::filesystem::path& path) const;

 private:
  std::set<FileId> files_;
};

// Whether the file is there with this size and time.
bool file_is_as(const std::filesystem::path& path, Index size, Index mtime_ns);

// The absolute path of a file's folder, with the links resolved as far as it exists.
std::filesystem::path real_folder_of(const std::filesystem::path& file);

}  // namespace halotile
