#pragma once

#include <sys/types.h>
#include <sys/uio.h>

#include <chrono>
#include <span>
#include <string>

#include "engine/geometry.hpp"

namespace halotile {

// Every call by which an output changes the disk, so that a test can fail each of them and can tell
// what a power cut would leave. They report as the system calls do, with -1 and errno.
class FileSystem {
 public:
  virtual ~FileSystem() = default;

  virtual int open(const char* path, int flags, mode_t mode);
  virtual ssize_t write(int file, std::span<const iovec> pieces, Index offset);
  virtual int allocate(int file, Index size);
  virtual int resize(int file, Index size);
  virtual int sync(int file);
  virtual int sync_folder(int folder);
  virtual int make_folder(const char* path);
  virtual int rename(const char* from, const char* to);
  virtual int remove(const char* path);

  // Changes whenever writes that were not synced may have been lost. Empty if it is not known.
  virtual std::string boot_id();

  std::chrono::milliseconds checkpoint_interval{2000};
  // A compressed output with no more bytes of pixels is spooled in memory and has no journal.
  Index small_output_bytes = Index{8} << 20;
};

}  // namespace halotile
