#pragma once

#include <cstdint>
#include <filesystem>

namespace halotile {

// A new hidden folder, which goes with all that is in it.
class ScratchFolder {
 public:
  // Throws an Error if it cannot be made.
  explicit ScratchFolder(const std::filesystem::path& parent);
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const std::filesystem::path& path() const { return path_; }
  void clear() const;

  // Lets another process find the folder.
  std::uint64_t id() const { return id_; }
  static std::filesystem::path path_of(const std::filesystem::path& parent, std::uint64_t id);

 private:
  std::uint64_t id_;
  std::filesystem::path path_;
};

}  // namespace halotile
