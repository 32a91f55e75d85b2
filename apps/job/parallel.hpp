#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "engine/geometry.hpp"

namespace halotile {

// Calls `work` for each number, roughly in order, on `threads` cores or all that are allowed.
void for_each_in_parallel(Interval numbers, std::optional<int> threads,
                          const std::function<void(Index)>& work);

// Runs `work` on a thread of its own, calls `poll` on this one ten times a second until that is
// over, and passes on an exception of `work`. `poll` must not throw.
void run_polling(const std::function<void()>& work, const std::function<void()>& poll);

// Threads for chores that mostly wait, such as syncs. They are started as they are needed.
class WaitingPool {
 public:
  explicit WaitingPool(std::size_t most_threads) : most_threads_(most_threads) {}
  ~WaitingPool();  // finishes all chores

  // Blocks while as many chores are queued as there may be threads. The chore must not throw.
  void add(std::function<void()> chore);

 private:
  void serve();

  const std::size_t most_threads_;
  std::mutex mutex_;
  std::condition_variable added_;
  std::condition_variable taken_;
  std::deque<std::function<void()>> queue_;
  std::size_t unfinished_ = 0;
  bool closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace halotile
