#pragma once

#include <sys/uio.h>

#include <span>

#include "io/input.hpp"

namespace halotile {

// An input file that several threads read at once. Failures are Errors that name it.
class SourceFile {
 public:
  // Unless it is `kept_open`, each read opens it again: an image may lie in thousands of files.
  explicit SourceFile(const std::filesystem::path& path, bool kept_open = true);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile();

  const InputFile& identity() const { return identity_; }
  std::string name() const { return identity_.path.string(); }
  Index size() const { return identity_.size; }

  // Throws unless the file holds these bytes.
  void demand(Index offset, Index bytes) const;

  void read(std::span<std::byte> bytes, Index offset) const;
  // Fills the pieces from one run of the file, and uses them up.
  void read(std::span<iovec> pieces, Index offset) const;

 private:
  InputFile identity_;
  int descriptor_ = -1;
};

}  // namespace halotile
