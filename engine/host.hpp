#pragma once

#include <memory>
#include <string>

#include "engine/geometry.hpp"

namespace halotile {

// The cores that this process may use, under its affinity mask and its cgroup's quota.
int allowed_cores();

// The memory that this process may use: the machine's, or its cgroup's limit if that is less.
Index allowed_memory();

// The bound on pixels in memory when none is given, for each of the processes on one machine.
Index default_memory_budget(int processes = 1);

struct FreePages {
  void operator()(std::byte* memory) const;
};
using Pages = std::unique_ptr<std::byte, FreePages>;

// Memory that starts at a page, and is of huge pages where it is large enough. Those save most of
// the page faults and of the misses in the address cache.
Pages allocate_pages(Index bytes);

// A size as `--memory` takes it, rounded up: "640K", "512M", "12G".
std::string format_memory(Index bytes);

}  // namespace halotile
