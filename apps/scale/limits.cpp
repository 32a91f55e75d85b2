#include "apps/scale/limits.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <future>
#include <random>

#include "apps/job/parallel.hpp"
#include "apps/scale/repeated_source.hpp"
#include "apps/scale/scratch.hpp"
#include "apps/scale/sinks.hpp"
#include "engine/device.hpp"
#include "engine/error.hpp"
#include "engine/host.hpp"
#include "kernels/chain.hpp"

namespace halotile {
namespace {

constexpr Index output_bytes = 4;
constexpr Index piece_bytes = Index{4} << 20;

double seconds_of(const std::function<void()>& work) {
  const Clock::time_point begin = Clock::now();
  work();
  return seconds_between(begin, Clock::now());
}

class ProbeFile {
 public:
  static constexpr Index bytes = Index{32} << 20;

  explicit ProbeFile(std::filesystem::path path)
      : path_(std::move(path)), file_(std::fopen(path_.c_str(), "w+"), std::fclose) {
    check(file_ != nullptr);
    // Noise, since a file system may compress.
    std::ranges::generate(piece_, std::mt19937_64(std::hash<std::string>()(path_)));
  }

  void write() {
    for (Index at = 0; at < bytes; at += piece_bytes) {
      errno = ENOSPC;  // the cause of a short write
      check(pwrite(descriptor(), piece_.data(), piece_bytes, at) == piece_bytes);
    }
  }
  void sync_and_evict() {
    check(fsync(descriptor()) == 0);
    posix_fadvise(descriptor(), 0, 0, POSIX_FADV_DONTNEED);
  }
  void read() {
    for (Index at = 0; at < bytes; at += piece_bytes) {
      check(pread(descriptor(), piece_.data(), piece_bytes, at) == piece_bytes);
    }
  }

 private:
  int descriptor() const { return fileno(file_.get()); }
  void check(bool done) const {
    if (!done) throw Error("{}: {}", path_.string(), std::generic_category().message(errno));
  }

  std::filesystem::path path_;
  std::unique_ptr<FILE, int (*)(FILE*)> file_;
  std::vector<std::uint64_t> piece_ = std::vector<std::uint64_t>(piece_bytes / 8);
};

}  // namespace

std::vector<Limit> measure_bus(const Devices& devices, Index input_bytes) {
  Devices beyond = devices;
  std::erase_if(beyond, [](const auto& device) { return device->limits().is_host; });
  if (beyond.empty()) return {};
  const PixelBuffer frame(PixelType::uint16, whole(Shape{4096, 4096, 1}));
  const auto source = std::make_shared<RepeatedSource>(frame.view(), 16 * std::ssize(beyond));
  const Chain copy({{.name = "copy"}}, {}, {});
  const Task task{source, copy.bind(source->layout()).filter, std::make_shared<NullSink>(),
                  frame.view().box.rect()};
  run_task(beyond, task, {});
  const RunReport run = run_task(beyond, task, {});
  return {{"bus, to devices", 2 * run.pixels / run.busy_seconds[Stage::upload], input_bytes},
          {"bus, from devices", output_bytes * run.pixels / run.busy_seconds[Stage::download],
           output_bytes}};
}

Limit measure_memory(std::optional<int> threads, Index input_bytes) {
  // Far more than the caches hold, where the machine has that to spare.
  const Index wanted =
      std::min(allowed_memory() / 8, 16 * piece_bytes * std::max(allowed_cores(), 4));
  const Index pieces = ceil_div(wanted, piece_bytes);
  const auto memory = std::make_unique_for_overwrite<std::byte[]>(pieces * piece_bytes);
  const auto on_each_piece = [&](const std::function<void(std::byte*)>& work) {
    return seconds_of([&] {
      for_each_in_parallel({0, pieces}, threads, [&](Index i) { work(&memory[i * piece_bytes]); });
    });
  };
  on_each_piece([](std::byte* piece) { std::memset(piece, 1, piece_bytes); });
  std::array<double, 3> seconds{};
  for (double& pass : seconds) {
    pass = on_each_piece(
        [](std::byte* piece) { std::memcpy(piece + piece_bytes / 2, piece, piece_bytes / 2); });
  }
  // A pixel is read from the page cache, written to staging and read by the device; then the
  // reverse.
  return {"memory", pieces * piece_bytes / std::ranges::min(seconds),
          3 * (input_bytes + output_bytes)};
}

std::vector<Limit> measure_storage(const std::filesystem::path& folder, Index input_bytes) {
  constexpr int count = 8;
  const ScratchFolder scratch(folder);
  std::vector<ProbeFile> files;
  files.reserve(count);
  for (int i = 0; i < count; ++i) files.emplace_back(scratch.path() / std::to_string(i));
  const auto on_all_files = [&](void (ProbeFile::*action)()) {
    return seconds_of([&] {
      std::vector<std::future<void>> threads;
      threads.reserve(count);
      for (ProbeFile& file : files)
        threads.push_back(std::async(std::launch::async, action, &file));
      for (std::future<void>& thread : threads) thread.get();
    });
  };
  const double writing = on_all_files(&ProbeFile::write);
  const double syncing = on_all_files(&ProbeFile::sync_and_evict);
  const double reading = on_all_files(&ProbeFile::read);
  constexpr double bytes = count * ProbeFile::bytes;
  return {{"storage, read", bytes / reading, input_bytes},
          {"storage, write", bytes / (writing + syncing), output_bytes},
          {"storage, write with --no-sync", bytes / writing, output_bytes}};
}

}  // namespace halotile
