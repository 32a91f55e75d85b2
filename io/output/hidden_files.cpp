#include "io/output/hidden_files.hpp"

#include <fcntl.h>
#include <unistd.h>
#include <xxhash.h>

#include <cerrno>
#include <cstdlib>
#include <set>

#include "engine/host.hpp"
#include "io/output.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Two bytes far past any data, where they meet no lock that MPI-IO takes. The owner holds the
// first. It takes the second as well, which fails while a guest of an earlier owner lives.
constexpr Index owner_byte = Index{1} << 62;
constexpr Index guests_byte = owner_byte + 1;

// False if someone else has it. Such a lock belongs to the descriptor, so it binds threads too.
bool set_lock(const OutputFile& file, short type, Interval bytes) {
  struct flock lock = {};
  lock.l_type = type;
  lock.l_whence = SEEK_SET;
  lock.l_start = bytes.begin;
  lock.l_len = bytes.size();
  if (fcntl(file.descriptor(), F_OFD_SETLK, &lock) == 0) return true;
  if (errno != EAGAIN && errno != EACCES) throw_errno("cannot take a file lock in its folder");
  return false;
}

fs::path hidden_beside(const fs::path& output, std::string_view ending) {
  constexpr std::size_t longest_kept = 200;  // a name may have 255 bytes
  std::string name = output.filename();
  if (name.size() > longest_kept) name = fmt::format("{:x}", XXH3_64bits(name.data(), name.size()));
  return output.parent_path() / fmt::format(".{}.{}", name, ending);
}

std::optional<struct stat> status_of(const fs::path& path) {
  struct stat result = {};
  return stat(path.c_str(), &result) == 0 ? std::optional(result) : std::nullopt;
}

bool same_file(const struct stat& a, const struct stat& b) {
  return a.st_dev == b.st_dev && a.st_ino == b.st_ino;
}

bool same_contents(const struct stat& a, const struct stat& b) {
  return same_file(a, b) && a.st_size == b.st_size && a.st_mtim.tv_sec == b.st_mtim.tv_sec &&
         a.st_mtim.tv_nsec == b.st_mtim.tv_nsec;
}

}  // namespace

HiddenFiles::HiddenFiles(fs::path output, FileSystem& files, Role role)
    : output_(std::move(output)),
      partial_path_(hidden_beside(output_, "partial")),
      progress_path_(hidden_beside(output_, "progress")),
      files_(files),
      role_(role) {
  try {
    if (owned()) {
      lock_as_owner();
    } else {
      partial_ = std::make_unique<OutputFile>(files_, partial_path_, O_RDWR | O_NOFOLLOW);
      if (!set_lock(*partial_, F_RDLCK, {guests_byte, guests_byte + 1})) {
        throw OutputBusyError("{}: another run is writing it", output_.string());
      }
    }
  } catch (const std::system_error& error) {
    fail(error, 0);
  }
  replaced_ = status_of(output_);
  if (replaced_ && S_ISREG(replaced_->st_mode)) {
    // A private file stays private when it is replaced. Not all file systems have modes.
    mode_ = (replaced_->st_mode & 0666) | S_IRUSR | S_IWUSR;
    fchmod(partial_->descriptor(), mode_);
  }
}

HiddenFiles::~HiddenFiles() {
  if (owned() && !published_ && (abandoned_ || !has_progress())) {
    files_.remove(partial_path_.c_str());
  }
}

void HiddenFiles::abandon() {
  // After the rename the lock is gone, and the hidden names may be another run's.
  if (published_) return;
  abandoned_ = true;
  remove_progress();
}

void HiddenFiles::lock_as_owner() {
  make_folders(output_.parent_path());
  while (true) {
    partial_ = std::make_unique<OutputFile>(files_, partial_path_, O_RDWR | O_CREAT | O_NOFOLLOW);
    if (!set_lock(*partial_, F_WRLCK, {owner_byte, guests_byte + 1})) {
      throw OutputBusyError("{}: another run is writing it", output_.string());
    }
    // The last owner may have renamed or removed the file between the two calls.
    const auto named = status_of(partial_path_);
    if (named && same_file(*named, partial_->status())) return;
  }
}

void HiddenFiles::make_folders(const fs::path& folder) {
  if (!folder.has_relative_path() || access(folder.c_str(), F_OK) == 0) return;
  make_folders(folder.parent_path());
  if (files_.make_folder(folder.c_str()) < 0 && errno != EEXIST) {
    throw_errno("cannot create its folder");
  }
  new_folders_.push_back(folder);
}

void HiddenFiles::sync_new_folders() {
  for (const fs::path& folder : new_folders_) sync_folder(files_, folder.parent_path());
}

fs::path HiddenFiles::path_of(Part part, Index writer) const {
  return progress_path_ / fmt::format("{}.{}", writer, part == Part::journal ? "journal" : "spool");
}

bool HiddenFiles::has_progress() const {
  // What a link leads to is not ours to read or to empty.
  std::error_code absent;
  return fs::is_directory(fs::symlink_status(progress_path_, absent));
}

std::vector<Index> HiddenFiles::writers() const {
  if (!has_progress()) return {};
  std::set<Index> numbers;
  for (const auto& entry : fs::directory_iterator(progress_path_)) {
    numbers.insert(std::strtoll(entry.path().filename().c_str(), nullptr, 10));
  }
  return {numbers.begin(), numbers.end()};
}

std::unique_ptr<OutputFile> HiddenFiles::open(Part part, Index writer) const {
  const fs::path path = path_of(part, writer);
  return fs::is_regular_file(path) ? std::make_unique<OutputFile>(files_, path, O_RDONLY) : nullptr;
}

void HiddenFiles::make_progress_folder() {
  if (files_.make_folder(progress_path_.c_str()) < 0 && (errno != EEXIST || !has_progress())) {
    throw_errno("cannot create the folder for its progress");
  }
}

std::unique_ptr<OutputFile> HiddenFiles::create(Part part, Index writer) {
  if (owned()) make_progress_folder();
  return std::make_unique<OutputFile>(files_, path_of(part, writer), O_RDWR | O_CREAT | O_EXCL,
                                      mode_);
}

void HiddenFiles::sync_names() {
  sync_folder(files_, progress_path_);
  sync_folder(files_, output_.parent_path());
}

void HiddenFiles::remove_progress() {
  if (!has_progress()) return;
  const auto remove = [&](const fs::path& path) {
    if (files_.remove(path.c_str()) < 0 && errno != ENOENT)
      throw_errno("cannot remove its journal");
  };
  const std::vector<Index> numbers = writers();
  for (const Part part : {Part::journal, Part::spool}) {
    for (const Index writer : numbers) remove(path_of(part, writer));
  }
  // On NFS a removed file that is still open stays under another name, and so does its folder.
  if (files_.remove(progress_path_.c_str()) < 0 && errno != ENOTEMPTY) {
    throw_errno("cannot remove its journal");
  }
}

void HiddenFiles::start_afresh() {
  if (has_progress()) {
    remove_progress();
    // Or a power cut could bring the old journal back, to vouch for the new pixels.
    sync_folder(files_, output_.parent_path());
  }
  partial_->clear();
}

void HiddenFiles::share() {
  make_progress_folder();
  set_lock(*partial_, F_UNLCK, {guests_byte, guests_byte + 1});
}

void HiddenFiles::publish(bool sync) {
  if (sync) partial_->sync();
  const auto present = status_of(output_);
  if (present && !(replaced_ && same_contents(*present, *replaced_))) {
    throw Error("{}: something else wrote to this name during the run, so it is left as it is",
                output_.string());
  }
  // The journal goes first: the next run would skip a finished output, and leave it lying.
  remove_progress();
  if (files_.rename(partial_path_.c_str(), output_.c_str()) < 0) throw_errno("cannot rename");
  published_ = true;
  // On NFS this lock would stand in the way of the one that HDF5 readers take.
  set_lock(*partial_, F_UNLCK, {owner_byte, guests_byte + 1});
  if (sync) sync_folder(files_, output_.parent_path());
}

void HiddenFiles::fail(const std::system_error& error, Index needed) const {
  const int code = error.code().value();
  if (code != ENOSPC && code != EDQUOT && code != EFBIG) {
    throw Error("{}: {}", output_.string(), error.what());
  }
  std::string message = fmt::format("{}: {}", output_.string(), error.what());
  if (needed > 0) {
    message += fmt::format(". It needs {} of space ({} bytes)", format_memory(needed), needed);
  }
  throw DiskFullError("{}", message);
}

}  // namespace halotile
