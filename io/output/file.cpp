#include "io/output/file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <climits>
#include <system_error>
#include <utility>

namespace halotile {
namespace {

constexpr Index write_behind_batch = Index{8} << 20;
constexpr Index write_behind_backlog = Index{128} << 20;

// Repeats a call that a signal has interrupted.
template <typename Call>
auto uninterrupted(Call call) {
  auto result = call();
  while (result < 0 && errno == EINTR) result = call();
  return result;
}

}  // namespace

void throw_errno(const char* what) {
  throw std::system_error(errno, std::generic_category(), what);
}

OutputFile::OutputFile(FileSystem& files, const std::filesystem::path& path, int flags, mode_t mode)
    : files_(files),
      descriptor_(
          uninterrupted([&] { return files.open(path.c_str(), flags | O_CLOEXEC, mode); })) {
  if (descriptor_ < 0) throw_errno((flags & O_CREAT) != 0 ? "cannot create" : "cannot open");
}

OutputFile::OutputFile(FileSystem& files)
    : files_(files), descriptor_(memfd_create("halotile", MFD_CLOEXEC)) {
  if (descriptor_ < 0) throw_errno("cannot create");
}

OutputFile::~OutputFile() { close(descriptor_); }

struct stat OutputFile::status() const {
  struct stat result = {};
  if (fstat(descriptor_, &result) < 0) throw_errno("cannot examine");
  return result;
}

Index OutputFile::read(std::span<std::byte> bytes, Index offset) const {
  Index done = 0;
  while (done < std::ssize(bytes)) {
    const auto rest = bytes.subspan(done);
    const ssize_t count =
        uninterrupted([&] { return pread(descriptor_, rest.data(), rest.size(), offset + done); });
    if (count < 0) throw_errno("cannot read");
    if (count == 0) break;
    done += count;
  }
  return done;
}

void OutputFile::write(std::span<const std::byte> bytes, Index offset) {
  iovec piece{const_cast<std::byte*>(bytes.data()), bytes.size()};
  write(std::span(&piece, 1), offset);
}

void OutputFile::write(std::span<iovec> pieces, Index offset) {
  const std::lock_guard lock(write_mutex_);
  while (!pieces.empty()) {
    const auto some = pieces.first(std::min<std::size_t>(pieces.size(), IOV_MAX));
    ssize_t count = uninterrupted([&] { return files_.write(descriptor_, some, offset); });
    if (count < 0) throw_errno("cannot write");
    offset += count;
    while (!pieces.empty() && std::cmp_greater_equal(count, pieces[0].iov_len)) {
      count -= static_cast<ssize_t>(pieces[0].iov_len);
      pieces = pieces.subspan(1);
    }
    if (count > 0) {
      pieces[0] = {static_cast<std::byte*>(pieces[0].iov_base) + count, pieces[0].iov_len - count};
    }
  }
}

void OutputFile::allocate(Index size) {
  if (uninterrupted([&] { return files_.allocate(descriptor_, size); }) == 0) return;
  // ZFS and older NFS cannot reserve space.
  if (errno != EOPNOTSUPP || files_.resize(descriptor_, size) < 0) throw_errno("cannot write");
}

void OutputFile::clear() {
  if (size() > 0 && files_.resize(descriptor_, 0) < 0) throw_errno("cannot write");
}

void OutputFile::write_behind(Interval bytes) {
  Batch to_send;
  Batch to_await;
  {
    const std::lock_guard lock(behind_mutex_);
    unsent_ = {unsent_.bytes == 0 ? bytes : hull(unsent_.span, bytes),
               unsent_.bytes + bytes.size()};
    if (unsent_.bytes < write_behind_batch) return;
    to_send = sent_.emplace_back(std::exchange(unsent_, {}));
    sent_bytes_ += to_send.bytes;
    if (sent_bytes_ > write_behind_backlog) {
      to_await = sent_.front();
      sent_.pop_front();
      sent_bytes_ -= to_await.bytes;
    }
  }
  write_back(to_send.span, SYNC_FILE_RANGE_WRITE);
  if (to_await.bytes > 0) write_back(to_await.span, SYNC_FILE_RANGE_WAIT_BEFORE);
}

void OutputFile::write_back(Interval bytes, unsigned flags) {
  if (sync_file_range(descriptor_, bytes.begin, bytes.size(), flags) == 0) return;
  // The call is only a hint, but an error that it has reported is not reported by the sync.
  if (errno == EIO || errno == ENOSPC || errno == EDQUOT) {
    lost_writes_ = true;
    throw_errno("cannot write");
  }
}

void OutputFile::sync() {
  if (lost_writes_) {
    errno = EIO;
  } else if (uninterrupted([&] { return files_.sync(descriptor_); }) == 0) {
    return;
  }
  lost_writes_ = true;
  throw_errno("cannot sync");
}

void sync_folder(FileSystem& files, const std::filesystem::path& folder) {
  const OutputFile opened(files, folder.empty() ? "." : folder, O_RDONLY | O_DIRECTORY);
  // Some network file systems have no such sync, as their changes of names are durable at once.
  if (uninterrupted([&] { return files.sync_folder(opened.descriptor()); }) < 0 &&
      errno != EINVAL) {
    throw_errno("cannot sync the folder");
  }
}

}  // namespace halotile
