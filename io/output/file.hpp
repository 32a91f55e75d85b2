#pragma once

#include <sys/stat.h>

#include <atomic>
#include <deque>
#include <filesystem>
#include <mutex>
#include <span>
#include <string_view>

#include "io/output/file_system.hpp"

namespace halotile {

// Throws a std::system_error of errno, with `what` could not be done.
[[noreturn]] void throw_errno(const char* what);

inline std::span<const std::byte> bytes_of(std::string_view text) {
  return std::as_bytes(std::span(text));
}

// An open file of an output. Several threads may use it at once. Failures are std::system_error.
class OutputFile {
 public:
  OutputFile(FileSystem& files, const std::filesystem::path& path, int flags, mode_t mode = 0666);
  // A file without a name, in memory.
  explicit OutputFile(FileSystem& files);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  int descriptor() const { return descriptor_; }
  struct stat status() const;
  Index size() const { return status().st_size; }

  // Gives the number of bytes read, which is short only at the end of the file.
  Index read(std::span<std::byte> bytes, Index offset) const;

  void write(std::span<const std::byte> bytes, Index offset);
  // Writes the pieces end to end, and uses them up.
  void write(std::span<iovec> pieces, Index offset);

  // Takes the space now. A full disk then shows before any work, writes are a quarter faster, and
  // ext4 does not flush the file when it is renamed over another.
  void allocate(Index size);
  void clear();

  // Sends bytes that are final on their way to the disk, and waits if the disk has fallen far
  // behind. A sync then has little left to do.
  void write_behind(Interval bytes);
  void sync();
  // The kernel reports lost writes once, and then pretends that they are on the disk.
  bool lost_writes() const { return lost_writes_; }

 private:
  void write_back(Interval bytes, unsigned flags);

  FileSystem& files_;
  int descriptor_;
  // The kernel lets one thread write to a file at a time. The others sleep here; there they spin.
  std::mutex write_mutex_;
  std::atomic<bool> lost_writes_ = false;

  struct Batch {
    Interval span;
    Index bytes = 0;
  };
  std::mutex behind_mutex_;
  Batch unsent_;
  std::deque<Batch> sent_;
  Index sent_bytes_ = 0;
};

// Makes the names in a folder durable.
void sync_folder(FileSystem& files, const std::filesystem::path& folder);

}  // namespace halotile
