#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <random>
#include <string>
#include <vector>

#include "io/output/file_system.hpp"

namespace halotile {

// Works on a real folder, lets a test step in before each call, and keeps track of what is durable.
class FaultyFileSystem final : public FileSystem {
 public:
  // All that is in `root` now counts as durable.
  FaultyFileSystem(const std::filesystem::path& root, std::string boot);
  ~FaultyFileSystem() override;

  // Gives the errno with which the next call fails, or 0. A write that fails is first half done,
  // and a sync that fails loses what it should have saved.
  std::function<int()> before_call = [] { return 0; };

  // Fills an empty folder with what a power cut could leave now. Each folder has seen some first
  // part of its changes of names since its last sync. Each sector that was written since its file's
  // last sync is old or new.
  void leave_after_power_cut(const std::filesystem::path& copy, std::mt19937& random) const;

  int open(const char* path, int flags, mode_t mode) override;
  ssize_t write(int file, std::span<const iovec> pieces, Index offset) override;
  int allocate(int file, Index size) override;
  int resize(int file, Index size) override;
  int sync(int file) override;
  int sync_folder(int folder) override;
  int make_folder(const char* path) override;
  int rename(const char* from, const char* to) override;
  int remove(const char* path) override;
  std::string boot_id() override { return boot_; }

 private:
  using Names = std::map<std::string, ino_t>;
  struct Node {
    int descriptor = -1;  // keeps its number from being used again
    std::string durable_bytes;
    std::vector<Names> versions;  // of a folder: the durable one first, the present one last
  };

  // Makes a call unless it is to fail.
  Index attempt(const std::function<Index()>& call, const std::function<void()>& on_failure = {});
  ino_t observe(const std::filesystem::path& path);
  void restore(ino_t number, const std::filesystem::path& copy, std::mt19937& random) const;

  std::filesystem::path root_;
  std::string boot_;
  std::mutex mutex_;
  std::map<ino_t, Node> nodes_;
  ino_t root_number_;
};

}  // namespace halotile
