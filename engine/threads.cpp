#include "engine/threads.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <map>

namespace halotile {
namespace {

cpu_set_t mask_of(const Cores& cores) {
  cpu_set_t mask{};
  for (const int core : cores) CPU_SET(core, &mask);
  return mask;
}

// A file such as "0-7,16".
Cores read_cores(const std::string& file) {
  Cores cores;
  std::ifstream list(file);
  for (int first = 0; list >> first; list.ignore()) {
    int last = first;
    if (list.peek() == '-') list.ignore() >> last;
    for (int core = first; core <= last; ++core) cores.push_back(core);
  }
  return cores;
}

Cores other_cores() {
  Cores cores = own_cores();
  std::erase(cores, sched_getcpu());
  return cores;
}

}  // namespace

Cores own_cores() {
  cpu_set_t mask{};
  sched_getaffinity(getpid(), sizeof mask, &mask);
  Cores cores;
  for (int core = 0, count = CPU_COUNT(&mask); std::ssize(cores) < count; ++core) {
    if (CPU_ISSET(core, &mask)) cores.push_back(core);
  }
  return cores;
}

Cores cores_near(const std::string& pci_address) {
  // A cluster's scheduler may have granted only cores of another node.
  Cores near;
  std::ranges::set_intersection(
      own_cores(), read_cores(fmt::format("/sys/bus/pci/devices/{}/local_cpulist", pci_address)),
      std::back_inserter(near));
  return near;
}

Cores share_of_cores(int part, int parts) {
  std::multimap<Cores, int> by_siblings;
  for (const int core : own_cores()) {
    by_siblings.emplace(read_cores(fmt::format(
                            "/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", core)),
                        core);
  }
  const auto size = static_cast<int>(by_siblings.size()) / parts;
  Cores share;
  for (int place = 0; const auto& [siblings, core] : by_siblings) {
    if (size > 0 && place++ / size == part) share.push_back(core);
  }
  return share;
}

Worker::Worker(std::function<void()> work, const Cores& cores)
    : work_(std::move(work)), done_(work_.get_future()) {
  const auto run = [](void* self) -> void* {
    static_cast<Worker*>(self)->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  const cpu_set_t mask = mask_of(cores);
  if (!cores.empty()) pthread_attr_setaffinity_np(&attributes, sizeof mask, &mask);
  int error = pthread_create(&thread_, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  if (error != 0) error = pthread_create(&thread_, nullptr, run, this);
  if (error != 0) throw std::system_error(error, std::generic_category(), "cannot start a thread");
}

Worker::Worker(std::function<void()> work)
    : Worker(
          [work = std::move(work)] {
            const cpu_set_t all = mask_of(own_cores());
            sched_setaffinity(0, sizeof all, &all);
            work();
          },
          other_cores()) {}

Worker::~Worker() { pthread_join(thread_, nullptr); }

}  // namespace halotile
