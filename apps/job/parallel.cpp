#include "apps/job/parallel.hpp"

#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <atomic>
#include <future>

#include "engine/host.hpp"

namespace halotile {

void for_each_in_parallel(Interval numbers, std::optional<int> threads,
                          const std::function<void(Index)>& work) {
  std::atomic<Index> next = numbers.begin;
  const auto take_turns = [&](int /*worker*/) {
    try {
      for (Index number = next++; number < numbers.end; number = next++) work(number);
    } catch (...) {
      next = numbers.end;
      throw;
    }
  };
  if (numbers.size() <= 1) return take_turns(0);
  const int cores = allowed_cores();
  const int workers = std::min(threads.value_or(cores), cores);
  tbb::task_arena(workers).execute([&] { tbb::parallel_for(0, workers, take_turns); });
}

void run_polling(const std::function<void()>& work, const std::function<void()>& poll) {
  std::future<void> working = std::async(std::launch::async, work);
  while (working.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) poll();
  working.get();
}

WaitingPool::~WaitingPool() {
  {
    const std::scoped_lock lock(mutex_);
    closing_ = true;
  }
  added_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void WaitingPool::add(std::function<void()> chore) {
  std::unique_lock lock(mutex_);
  taken_.wait(lock, [&] { return queue_.size() < most_threads_; });
  if (threads_.size() <= unfinished_ && threads_.size() < most_threads_) {
    threads_.emplace_back(&WaitingPool::serve, this);
  }
  queue_.push_back(std::move(chore));
  ++unfinished_;
  lock.unlock();
  added_.notify_one();
}

void WaitingPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    added_.wait(lock, [&] { return closing_ || !queue_.empty(); });
    if (queue_.empty()) return;
    std::function<void()> chore = std::move(queue_.front());
    queue_.pop_front();
    lock.unlock();
    taken_.notify_one();
    chore();
    chore = nullptr;  // what it holds may be slow to let go
    lock.lock();
    --unfinished_;
  }
}

}  // namespace halotile
