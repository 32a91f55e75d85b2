#include "io/input/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>
#include <cstring>

#include "engine/error.hpp"

namespace halotile {
namespace {

Error system_failure(const std::filesystem::path& path) {
  return Error("{}: cannot read it: {}", path.string(), std::generic_category().message(errno));
}

}  // namespace

InputFile identify_file(const std::filesystem::path& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) throw system_failure(path);
  if (!S_ISREG(status.st_mode)) {
    throw Error("{}: it is {}, not a file", path.string(),
                S_ISDIR(status.st_mode) ? "a folder" : "a pipe or a device");
  }
  return {path, "", status.st_size,
          status.st_mtim.tv_sec * Index{1'000'000'000} + status.st_mtim.tv_nsec};
}

SourceFile::SourceFile(const std::filesystem::path& path, bool kept_open)
    : identity_(identify_file(path)) {
  if (!kept_open) return;
  descriptor_ = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) throw system_failure(path);
}

SourceFile::~SourceFile() {
  if (descriptor_ >= 0) close(descriptor_);
}

void SourceFile::demand(Index offset, Index bytes) const {
  if (offset >= 0 && bytes >= 0 && bytes <= size() - offset) return;
  throw Error("{}: it is truncated: it has {} bytes, but its pixels need at least {}", name(),
              size(), static_cast<std::uint64_t>(offset) + static_cast<std::uint64_t>(bytes));
}

void SourceFile::read(std::span<std::byte> bytes, Index offset) const {
  iovec piece{bytes.data(), bytes.size()};
  if (!bytes.empty()) read({&piece, 1}, offset);
}

void SourceFile::read(std::span<iovec> pieces, Index offset) const {
  if (descriptor_ < 0) return SourceFile(identity_.path).read(pieces, offset);
  while (!pieces.empty()) {
    const auto count = static_cast<int>(std::min<std::size_t>(pieces.size(), IOV_MAX));
    ssize_t done = preadv(descriptor_, pieces.data(), count, offset);
    if (done < 0 && errno == EINTR) continue;
    if (done < 0) throw system_failure(identity_.path);
    if (done == 0) throw Error("{}: it ends early, at byte {} of {}", name(), offset, size());
    offset += done;
    for (; !pieces.empty() && static_cast<std::size_t>(done) >= pieces[0].iov_len;
         pieces = pieces.subspan(1)) {
      done -= static_cast<ssize_t>(pieces[0].iov_len);
    }
    if (done > 0)
      pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + done, pieces[0].iov_len - done};
  }
}

}  // namespace halotile
