#include "engine/host.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>

namespace halotile {
namespace {

namespace fs = std::filesystem;

// The folders of this process's cgroup and of those above it, all of whose limits apply. Version 2
// has one tree for all controllers, version 1 a tree for each.
std::vector<fs::path> cgroup_folders(const std::string& controller) {
  std::vector<fs::path> folders;
  std::ifstream membership("/proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string group;
  while (std::getline(membership, id, ':') && std::getline(membership, controllers, ':') &&
         std::getline(membership, group)) {
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!controllers.empty() && !listed) continue;
    folders.push_back(fs::path("/sys/fs/cgroup") / controllers);
    for (const fs::path& part : fs::path(group).relative_path()) {
      folders.push_back(folders.back() / part);
    }
  }
  return folders;
}

// The positive numbers at the start of a file. "max" and -1 mean that there is no limit.
std::vector<Index> read_limits(const fs::path& file) {
  std::vector<Index> numbers;
  std::ifstream stream(file);
  for (Index number = 0; stream >> number && number > 0;) numbers.push_back(number);
  return numbers;
}

Index cores_in_quota() {
  Index cores = CPU_SETSIZE;
  for (const fs::path& folder : cgroup_folders("cpu")) {
    std::vector<Index> quota_and_period;
    for (const char* name : {"cpu.max", "cpu.cfs_quota_us", "cpu.cfs_period_us"}) {
      for (const Index number : read_limits(folder / name)) quota_and_period.push_back(number);
    }
    if (quota_and_period.size() == 2) {
      cores = std::min(cores, ceil_div(quota_and_period[0], quota_and_period[1]));
    }
  }
  return cores;
}

}  // namespace

int allowed_cores() {
  static const Index quota = cores_in_quota();
  cpu_set_t mask;
  const bool known = sched_getaffinity(getpid(), sizeof mask, &mask) == 0;
  const Index cores = known ? CPU_COUNT(&mask) : sysconf(_SC_NPROCESSORS_ONLN);
  return static_cast<int>(std::min(cores, quota));
}

Index allowed_memory() {
  static const Index allowed = [] {
    Index bytes = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    for (const fs::path& folder : cgroup_folders("memory")) {
      for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
        for (const Index limit : read_limits(folder / name)) bytes = std::min(bytes, limit);
      }
    }
    return bytes;
  }();
  return allowed;
}

// Beyond 4 GiB, buffers and caches gain nothing. The rest of a tight limit is left to the driver
// and to the page cache.
Index default_memory_budget(int processes) {
  return std::min(allowed_memory() / 2 / processes, Index{4} << 30);
}

void FreePages::operator()(std::byte* memory) const { std::free(memory); }

Pages allocate_pages(Index bytes) {
  constexpr Index huge_page = Index{2} << 20;
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes >= huge_page ? huge_page : 4096, bytes) != 0)
    throw std::bad_alloc();
  if (bytes >= huge_page) madvise(memory, round_down(bytes, huge_page), MADV_HUGEPAGE);
  return Pages(static_cast<std::byte*>(memory));
}

std::string format_memory(Index bytes) {
  if (bytes > Index{10} << 30) return fmt::format("{}G", ceil_div(bytes, Index{1} << 30));
  if (bytes >= Index{1} << 20) return fmt::format("{}M", ceil_div(bytes, Index{1} << 20));
  return fmt::format("{}K", ceil_div(bytes, 1024));
}

}  // namespace halotile
