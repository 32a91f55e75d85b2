#pragma once

#include <functional>

#include "engine/geometry.hpp"

namespace halotile {

// Calls `work` for 0 up to `count`, with the help of idle cores. It must not block.
void spread_over_cores(Index count, const std::function<void(Index)>& work);

// While one lives, its thread takes no help. Where all cores have tiles of their own, oneTBB's
// threads would only compete with them, and starting those takes longer than a small job's codecs.
class WorkingAlone {
 public:
  explicit WorkingAlone(bool alone);
  WorkingAlone(const WorkingAlone&) = delete;
  WorkingAlone& operator=(const WorkingAlone&) = delete;
  ~WorkingAlone();

 private:
  bool before_;
};

}  // namespace halotile
