#include "io/output/file_system.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>

#include "io/output.hpp"

namespace halotile {

int FileSystem::open(const char* path, int flags, mode_t mode) { return ::open(path, flags, mode); }

ssize_t FileSystem::write(int file, std::span<const iovec> pieces, Index offset) {
  return ::pwritev(file, pieces.data(), static_cast<int>(pieces.size()), offset);
}

int FileSystem::allocate(int file, Index size) { return ::fallocate(file, 0, 0, size); }
int FileSystem::resize(int file, Index size) { return ::ftruncate(file, size); }
int FileSystem::sync(int file) { return ::fdatasync(file); }
int FileSystem::sync_folder(int folder) { return ::fsync(folder); }
int FileSystem::make_folder(const char* path) { return ::mkdir(path, 0777); }
int FileSystem::rename(const char* from, const char* to) { return std::rename(from, to); }
int FileSystem::remove(const char* path) { return std::remove(path); }

std::string FileSystem::boot_id() {
  std::string id;
  std::ifstream("/proc/sys/kernel/random/boot_id") >> id;
  return id;
}

FileSystem& real_file_system() {
  static FileSystem files;
  return files;
}

}  // namespace halotile
