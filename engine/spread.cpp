#include "engine/spread.hpp"

#include <oneapi/tbb/parallel_for.h>
#include <oneapi/tbb/task_arena.h>

#include <utility>

#include "engine/per_thread.hpp"

namespace halotile {
namespace {

struct Company {
  bool alone = false;
};

}  // namespace

void spread_over_cores(Index count, const std::function<void(Index)>& work) {
  if (count > 1 && !per_thread<Company>().alone) {
    return tbb::this_task_arena::isolate([&] { tbb::parallel_for(Index{0}, count, work); });
  }
  for (Index i = 0; i < count; ++i) work(i);
}

WorkingAlone::WorkingAlone(bool alone)
    : before_(std::exchange(per_thread<Company>().alone, alone)) {}

WorkingAlone::~WorkingAlone() { per_thread<Company>().alone = before_; }

}  // namespace halotile
