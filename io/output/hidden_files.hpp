#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <system_error>
#include <vector>

#include "io/output/file.hpp"

namespace halotile {

// The hidden files beside an unfinished output, and the lock on them:
//
//   .out.tif.partial    becomes the output, and bears the lock
//   .out.tif.progress/  N.journal and N.spool, where each writer of each run has a new number N
//
// The lock is the kernel's, so it ends with its process.
class HiddenFiles {
 public:
  enum class Role { owner, guest };
  enum class Part { journal, spool };

  HiddenFiles(std::filesystem::path output, FileSystem& files, Role role);
  // An owner removes the partial file, unless there is progress that refers to it.
  ~HiddenFiles();

  const std::filesystem::path& output() const { return output_; }
  const std::filesystem::path& partial_path() const { return partial_path_; }
  OutputFile& partial() { return *partial_; }
  FileSystem& files() const { return files_; }
  bool owned() const { return role_ == Role::owner; }

  // The writers that have left a journal or a spool, in rising order.
  std::vector<Index> writers() const;
  bool has_progress() const;
  // Null if there is none.
  std::unique_ptr<OutputFile> open(Part part, Index writer) const;
  std::unique_ptr<OutputFile> create(Part part, Index writer);
  // Makes the names of the partial file and of all parts durable.
  void sync_names();

  // Forgets all earlier work.
  void start_afresh();
  // Makes the folders durable that were created for the output.
  void sync_new_folders();
  // Lets guests in. They keep the next owner out for as long as they live.
  void share();
  // Gives the partial file the output's name.
  void publish(bool sync);
  bool published() const { return published_; }
  // Removes all hidden files. Nothing may be written afterwards.
  void abandon();

  // Throws the error for the user, which for a full disk gives the space `needed`, if known.
  [[noreturn]] void fail(const std::system_error& error, Index needed) const;

 private:
  void lock_as_owner();
  void make_folders(const std::filesystem::path& folder);
  void make_progress_folder();
  void remove_progress();
  std::filesystem::path path_of(Part part, Index writer) const;

  std::filesystem::path output_;
  std::filesystem::path partial_path_;
  std::filesystem::path progress_path_;
  FileSystem& files_;
  Role role_;
  std::unique_ptr<OutputFile> partial_;
  std::optional<struct stat> replaced_;  // what had the output's name when the lock was taken
  mode_t mode_ = 0666;
  std::vector<std::filesystem::path> new_folders_;
  bool published_ = false;
  bool abandoned_ = false;
};

}  // namespace halotile
