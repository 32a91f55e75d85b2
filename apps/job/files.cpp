#include "apps/job/files.hpp"

#include <sys/stat.h>

#include "engine/error.hpp"

namespace halotile {

namespace fs = std::filesystem;

std::optional<FileId> file_id(const fs::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

bool file_is_as(const fs::path& path, Index size, Index mtime_ns) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && status.st_size == size &&
         status.st_mtim.tv_sec * Index{1'000'000'000} + status.st_mtim.tv_nsec == mtime_ns;
}

fs::path real_folder_of(const fs::path& file) {
  std::error_code error;
  fs::path folder = fs::absolute(file, error).parent_path();
  if (!error) folder = fs::weakly_canonical(folder, error);
  if (error) throw Error("{}: cannot reach its folder: {}", file.string(), error.message());
  return folder.has_filename() ? folder : folder.parent_path();
}

}  // namespace halotile
