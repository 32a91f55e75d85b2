#include "tests/io/faulty_file_system.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <fstream>

namespace halotile {
namespace {

namespace fs = std::filesystem;

struct stat status_of(int file) {
  struct stat status = {};
  fstat(file, &status);
  return status;
}

std::string bytes_in(int file) {
  std::string bytes(status_of(file).st_size, '\0');
  bytes.resize(pread(file, bytes.data(), bytes.size(), 0));
  return bytes;
}

}  // namespace

FaultyFileSystem::FaultyFileSystem(const fs::path& root, std::string boot)
    : root_(root), boot_(std::move(boot)), root_number_(observe(root)) {
  for (auto& [number, node] : nodes_) {
    if (node.versions.empty()) {
      node.durable_bytes = bytes_in(node.descriptor);
    } else {
      node.versions = {node.versions.back()};
    }
  }
}

FaultyFileSystem::~FaultyFileSystem() {
  for (const auto& [number, node] : nodes_) close(node.descriptor);
}

ino_t FaultyFileSystem::observe(const fs::path& path) {
  struct stat status = {};
  stat(path.c_str(), &status);
  Node& node = nodes_[status.st_ino];
  if (node.descriptor < 0) node.descriptor = ::open(path.c_str(), O_RDONLY);
  if (S_ISDIR(status.st_mode)) {
    Names names;
    for (const auto& entry : fs::directory_iterator(path))
      names[entry.path().filename()] = observe(entry);
    if (node.versions.empty()) node.versions.emplace_back();
    if (names != node.versions.back()) node.versions.push_back(names);
  }
  return status.st_ino;
}

Index FaultyFileSystem::attempt(const std::function<Index()>& call,
                                const std::function<void()>& on_failure) {
  const std::lock_guard lock(mutex_);
  const int failure = before_call();
  if (failure != 0 && on_failure) on_failure();
  const Index result = failure == 0 ? call() : -1;
  const int code = failure == 0 ? errno : failure;
  observe(root_);
  errno = code;
  return result;
}

int FaultyFileSystem::open(const char* path, int flags, mode_t mode) {
  return attempt([&] { return FileSystem::open(path, flags, mode); });
}

ssize_t FaultyFileSystem::write(int file, std::span<const iovec> pieces, Index offset) {
  const iovec half{pieces[0].iov_base, pieces[0].iov_len / 2};
  return attempt([&] { return FileSystem::write(file, pieces, offset); },
                 [&] {
                   FileSystem::write(file, {&half, 1}, offset);
                 });
}

int FaultyFileSystem::allocate(int file, Index size) {
  return attempt([&] { return FileSystem::resize(file, size); });
}

int FaultyFileSystem::resize(int file, Index size) { return allocate(file, size); }

int FaultyFileSystem::sync(int file) {
  const auto durable = [&]() -> std::string& {
    return nodes_.at(status_of(file).st_ino).durable_bytes;
  };
  const auto save = [&] {
    durable() = bytes_in(file);
    return 0;
  };
  return attempt(save, [&] {
    std::string bytes = durable();
    bytes.resize(status_of(file).st_size);
    const iovec all{bytes.data(), bytes.size()};
    FileSystem::write(file, {&all, 1}, 0);
  });
}

int FaultyFileSystem::sync_folder(int folder) {
  return attempt([&] {
    std::vector<Names>& versions = nodes_.at(status_of(folder).st_ino).versions;
    versions = {versions.back()};
    return 0;
  });
}

int FaultyFileSystem::make_folder(const char* path) {
  return attempt([&] { return FileSystem::make_folder(path); });
}

int FaultyFileSystem::rename(const char* from, const char* to) {
  return attempt([&] { return FileSystem::rename(from, to); });
}

int FaultyFileSystem::remove(const char* path) {
  return attempt([&] { return FileSystem::remove(path); });
}

void FaultyFileSystem::leave_after_power_cut(const fs::path& copy, std::mt19937& random) const {
  restore(root_number_, copy, random);
}

void FaultyFileSystem::restore(ino_t number, const fs::path& copy, std::mt19937& random) const {
  const Node& node = nodes_.at(number);
  if (!node.versions.empty()) {
    fs::create_directory(copy);
    for (const auto& [name, child] : node.versions[random() % node.versions.size()]) {
      restore(child, copy / name, random);
    }
    return;
  }
  constexpr std::size_t sector = 512;
  const std::string present = bytes_in(node.descriptor);
  std::string bytes = node.durable_bytes;
  if (random() % 4 != 0) bytes.resize(present.size());
  const auto halves_saved = random() % 3;
  const std::size_t end = std::min(bytes.size(), present.size());
  for (std::size_t at = 0; at < end; at += sector) {
    const std::size_t size = std::min(sector, end - at);
    if (random() % 2 < halves_saved) bytes.replace(at, size, present, at, size);
  }
  std::ofstream(copy, std::ios::binary) << bytes;
}

}  // namespace halotile
