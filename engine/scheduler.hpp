#pragma once

#include <condition_variable>
#include <list>
#include <mutex>

#include "engine/ledger.hpp"
#include "engine/plan.hpp"

namespace halotile {

// The one queue of tiles from which the slots of all devices pull. It opens tasks as slots run out
// of work, keeps them within the memory budget, and tells each task when it has ended.
class Scheduler {
 public:
  struct OpenTask {
    Task task;
    TilePlan plan;
    std::vector<Grid> grids;  // those that still have tiles, the next one last
    Index next_tile = 0;
    Index unclaimed_pixels = 0;
    int tiles_under_way = 0;
    bool admitted = false;  // its memory is accounted for
    TaskResult result;
  };

  // What a slot's thread is to do next.
  struct Order {
    enum Kind { process_tile, free_buffers, leave } kind = leave;
    std::list<OpenTask>::iterator task;
    Box tile;  // in the sink's coordinates
  };

  // A slot's identity, and the state of its buffers.
  struct Puller {
    int device = 0;
    int slot = 0;
    std::optional<int> buffer_epoch;  // when it took the buffers that it holds
    bool freeing = false;
  };

  Scheduler(std::vector<DeviceLimits> devices, const TaskFeed& feed, const RunOptions& options);

  // Blocks until there is something to do.
  Order next(Puller& puller);
  void tile_done(const Order& order, const TileRecord& record);
  void tile_failed(const Order& order, int device, const std::exception_ptr& error);

  // No more tiles are handed out. The first error is the run's.
  void stop(const std::exception_ptr& error = nullptr);
  Index pixels_done();

  // Once no slot is left: ends the tasks that are unfinished, and throws the run's error.
  RunReport finish();

 private:
  using Lock = std::unique_lock<std::mutex>;
  using TaskList = std::list<OpenTask>;

  void open_task(Lock& lock);
  void prepare(OpenTask& open) const;
  void admit_tasks();
  bool should_open(const OpenTask* candidate) const;
  TaskList::iterator least_served_task(int slot);
  bool is_wanted(int device) const;
  Index pixels_left() const;
  bool would_delay_the_end(int device, Index pixels) const;
  Order claim(TaskList::iterator open, const Box& tile, Puller& puller);
  static Box next_tile(const OpenTask& open);
  void release_tile(Lock& lock, const Order& order, int device);
  void end_task(Lock& lock, TaskList::iterator open);

  const std::vector<DeviceLimits> devices_;
  const TaskFeed& feed_;
  const std::optional<Extent> wanted_tile_;
  const Index budget_;
  const std::optional<int> tasks_at_once_;

  std::mutex mutex_;
  std::condition_variable changed_;
  TaskList tasks_;
  int opening_ = 0;
  bool feed_ended_ = false;
  bool stopping_ = false;
  std::exception_ptr error_;
  Ledger ledger_;
  std::vector<Index> pixels_under_way_;  // by device

  // Slots keep their largest buffers. When a task does not fit beside those, it waits for the
  // others to end, and a new epoch begins in which each slot frees what it holds.
  int memory_epoch_ = 0;
  SlotBuffers held_buffers_;
  int held_slots_ = 0;
  int slots_with_buffers_ = 0;  // of this epoch
  int slots_to_free_ = 0;       // of earlier ones; no tile is handed out before they have
  Index closing_bytes_ = 0;     // the caches of tasks that have ended but are not yet closed
};

}  // namespace halotile
