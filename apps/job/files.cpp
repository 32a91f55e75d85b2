#include "apps/job/files.hpp"

#include <sys/stat.h>

#include "engine/error.hpp"
#include "io/input.hpp"

namespace halotile {

namespace fs = std::filesystem;

std::optional<FileId> file_id(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

ProtectedFiles::ProtectedFiles(const std::vector<fs::path>& paths) {
  for (const fs::path& path : paths) add(path);
}

void ProtectedFiles::add(const fs::path& path) {
  if (const std::optional<FileId> id = file_id(path)) files_.insert(*id);
}

void ProtectedFiles::check_output(const fs::path& path) const {
  const std::optional<FileId> id = file_id(path);
  if (id && files_.contains(*id)) {
    throw Error("{} is a file that this job reads, and is never replaced; choose another name",
                path.string());
  }
}

void ProtectedFiles::check_report(const fs::path& path) const {
  if (path.empty()) return;
  check_output(path);
  std::error_code absent;
  if (fs::is_directory(path, absent)) throw UsageError("{} is a folder", path.string());
  if (fs::is_regular_file(path, absent) && detect_format(path)) {
    throw UsageError("{} is an image; a report needs a file of its own", path.string());
  }
}

bool file_is_as(const fs::path& path, Index size, Index mtime_ns) try {
  const InputFile now = identify_file(path);
  return now.size == size && now.mtime_ns == mtime_ns;
} catch (const Error&) {
  return false;
}

fs::path real_folder_of(const fs::path& file) {
  std::error_code error;
  fs::path folder = fs::absolute(file, error).parent_path();
  if (!error) folder = fs::weakly_canonical(folder, error);
  if (error) throw Error("{}: cannot reach its folder: {}", file.string(), error.message());
  return folder.has_filename() ? folder : folder.parent_path();
}

}  // namespace halotile
