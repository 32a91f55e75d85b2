#include "engine/scheduler.hpp"

#include <limits>
#include <utility>

#include "engine/host.hpp"

namespace halotile {
namespace {

// One file takes only so many bytes a second, so large files are worked on side by side.
constexpr int files_at_once = 16;

// About what a CPU device takes to load its programs and pass their known answers.
constexpr double host_start_seconds = 0.25;

}  // namespace

Scheduler::Scheduler(std::vector<DeviceLimits> devices, const TaskFeed& feed,
                     const RunOptions& options)
    : devices_(std::move(devices)),
      feed_(feed),
      wanted_tile_(options.tile),
      budget_(options.memory.value_or(default_memory_budget())),
      tasks_at_once_(options.tasks_at_once),
      ledger_(devices_, options.keep_trace),
      pixels_under_way_(devices_.size()) {}

Scheduler::Order Scheduler::next(Puller& puller) {
  Lock lock(mutex_);
  if (std::exchange(puller.freeing, false) && --slots_to_free_ == 0) changed_.notify_all();
  while (!stopping_) {
    if (puller.buffer_epoch.value_or(memory_epoch_) != memory_epoch_) {
      puller.buffer_epoch.reset();
      puller.freeing = true;
      return {Order::free_buffers};
    }
    const auto open = least_served_task(puller.slot);
    if (should_open(open == tasks_.end() ? nullptr : &*open)) {
      open_task(lock);
      continue;
    }
    if (open != tasks_.end()) {
      const Box tile = next_tile(*open);
      if (slots_to_free_ == 0 && is_wanted(puller.device) &&
          !would_delay_the_end(puller.device, tile.volume())) {
        return claim(open, tile, puller);
      }
    } else if (feed_ended_ && opening_ == 0 &&
               std::ranges::all_of(tasks_, [](const OpenTask& t) { return t.grids.empty(); })) {
      break;
    }
    changed_.wait(lock);
  }
  return {Order::leave};
}

Scheduler::Order Scheduler::claim(TaskList::iterator open, const Box& tile, Puller& puller) {
  if (++open->next_tile == open->grids.back().size()) {
    open->grids.pop_back();
    open->next_tile = 0;
  }
  open->unclaimed_pixels -= tile.volume();
  ++open->tiles_under_way;
  pixels_under_way_[puller.device] += tile.volume();
  if (!std::exchange(puller.buffer_epoch, memory_epoch_)) ++slots_with_buffers_;
  if (open->grids.empty()) changed_.notify_all();
  return {Order::process_tile, open, tile};
}

Scheduler::TaskList::iterator Scheduler::least_served_task(int slot) {
  auto best = tasks_.end();
  for (auto open = tasks_.begin(); open != tasks_.end(); ++open) {
    if (!open->admitted || open->grids.empty() || slot >= open->plan.slots_per_device) continue;
    if (best == tasks_.end() || open->tiles_under_way < best->tiles_under_way) best = open;
  }
  return best;
}

bool Scheduler::should_open(const OpenTask* candidate) const {
  if (feed_ended_ || !std::ranges::all_of(tasks_, &OpenTask::admitted)) return false;
  const auto with_tiles = std::ranges::count_if(tasks_, [](auto& t) { return !t.grids.empty(); });
  if (tasks_at_once_ && with_tiles + opening_ >= *tasks_at_once_) return false;
  if (with_tiles == 0) return true;
  return (candidate == nullptr || candidate->tiles_under_way > 0) &&
         with_tiles + opening_ < files_at_once;
}

Box Scheduler::next_tile(const OpenTask& open) {
  const Extent offset = open.plan.grid_offset;
  return shift(open.grids.back().piece(open.next_tile), -offset.width, -offset.height);
}

Index Scheduler::pixels_left() const {
  Index pixels = 0;
  for (const OpenTask& open : tasks_) pixels += open.unclaimed_pixels;
  return pixels;
}

// A CPU computes on the cores that feed the GPUs. Beside them it works only while they are the
// limit, and it starts only if they will not be done before it is ready.
bool Scheduler::is_wanted(int device) const {
  if (!devices_[device].is_host || std::ranges::all_of(devices_, &DeviceLimits::is_host))
    return true;
  double gpus_rate = 0;
  for (int gpu = 0; gpu < std::ssize(devices_); ++gpu) {
    if (devices_[gpu].is_host) continue;
    if (!ledger_.is_saturated(gpu)) return false;
    gpus_rate += ledger_.rate(gpu);
  }
  return ledger_.rate(device) > 0 || !feed_ended_ || pixels_left() > gpus_rate * host_start_seconds;
}

// A device passes on a tile if the others would be done with all the work before it was done with
// this. It never passes when it has nothing and no other would be sooner, so work cannot stall.
bool Scheduler::would_delay_the_end(int device, Index pixels) const {
  // Slots that compute their own tiles are all as fast as a core.
  if (devices_.size() == 1 || std::ranges::all_of(devices_, &DeviceLimits::computes_in_slot))
    return false;
  const double own_rate = ledger_.rate(device);
  if (own_rate == 0) return pixels_under_way_[device] > 0;
  if (!feed_ended_) return false;
  const double own_end = (pixels_under_way_[device] + pixels) / own_rate;
  double others_rate = 0;
  double others_pixels = 0;
  double soonest_other_end = std::numeric_limits<double>::infinity();
  for (int other = 0; other < std::ssize(devices_); ++other) {
    const double rate = ledger_.rate(other);
    if (other == device || rate == 0 || !is_wanted(other)) continue;
    others_rate += rate;
    others_pixels += pixels_under_way_[other];
    soonest_other_end = std::min(soonest_other_end, (pixels_under_way_[other] + pixels) / rate);
  }
  if (own_end <= soonest_other_end) return false;
  return own_end > (others_pixels + pixels_left()) / others_rate;
}

void Scheduler::prepare(OpenTask& open) const {
  const Task& task = open.task;
  open.plan = plan_tiles(task, devices_, wanted_tile_, budget_);
  task.source->limit_cache(open.plan.cache_bytes);
  for (const auto& side : task.filter->traits().side_inputs) {
    side->limit_cache(open.plan.side_cache_bytes);
  }
  const Box all = on_frames(whole(task.region.extent()), {0, task.source->layout().shape.frames});
  const Extent offset = open.plan.grid_offset;
  for (const Box& part : task.parts.value_or(std::vector{all})) {
    if (part.empty()) continue;
    open.grids.emplace_back(shift(part, offset.width, offset.height), open.plan.tile);
    open.unclaimed_pixels += part.volume();
  }
  std::ranges::reverse(open.grids);
}

void Scheduler::open_task(Lock& lock) {
  ++opening_;
  lock.unlock();
  const Clock::time_point start = Clock::now();
  TaskList opened;
  try {
    if (std::optional<Task> task = feed_()) opened.push_back({.task = std::move(*task)});
  } catch (...) {
    stop(std::current_exception());
  }
  try {
    if (!opened.empty()) prepare(opened.front());
  } catch (...) {
    opened.front().result.error = std::current_exception();
  }
  lock.lock();
  --opening_;
  ledger_.add(Stage::read, {start, Clock::now()});
  changed_.notify_all();
  if (opened.empty()) {
    feed_ended_ = true;
    return;
  }
  const auto open = opened.begin();
  tasks_.splice(tasks_.end(), opened);
  if (open->grids.empty()) return end_task(lock, open);
  admit_tasks();
}

void Scheduler::admit_tasks() {
  Index shared_bytes = closing_bytes_;
  for (OpenTask& open : tasks_) {
    shared_bytes += open.plan.shared_bytes;
    if (open.admitted) continue;
    const int slots = count_slots(devices_, open.plan.slots_per_device);
    const Index slot_bytes = held_buffers_.grown_to(open.plan.slot_buffers).total();
    if (std::max(held_slots_, slots) * slot_bytes + shared_bytes > budget_) {
      if (&open != &tasks_.front() || closing_bytes_ > 0) return;
      ++memory_epoch_;
      slots_to_free_ += std::exchange(slots_with_buffers_, 0);
      held_slots_ = 0;
      held_buffers_ = {};
    }
    held_slots_ = std::max(held_slots_, slots);
    held_buffers_ = held_buffers_.grown_to(open.plan.slot_buffers);
    open.admitted = true;
  }
}

void Scheduler::tile_done(const Order& order, const TileRecord& record) {
  Lock lock(mutex_);
  ledger_.add(record);
  order.task->result.pixels += order.tile.volume();
  order.task->result.nodata_pixels += record.nodata_pixels;
  release_tile(lock, order, record.trace.device);
}

void Scheduler::tile_failed(const Order& order, int device, const std::exception_ptr& error) {
  Lock lock(mutex_);
  OpenTask& open = *order.task;
  if (!open.result.error) open.result.error = error;
  open.grids.clear();
  open.unclaimed_pixels = 0;
  release_tile(lock, order, device);
}

void Scheduler::release_tile(Lock& lock, const Order& order, int device) {
  pixels_under_way_[device] -= order.tile.volume();
  changed_.notify_all();
  if (--order.task->tiles_under_way == 0 && order.task->grids.empty()) end_task(lock, order.task);
}

void Scheduler::end_task(Lock& lock, TaskList::iterator open) {
  TaskList ended;
  ended.splice(ended.end(), tasks_, open);
  const Index cache_bytes = open->admitted ? open->plan.shared_bytes : 0;
  closing_bytes_ += cache_bytes;
  admit_tasks();
  changed_.notify_all();
  lock.unlock();
  const Clock::time_point start = Clock::now();
  TaskResult& result = open->result;
  result.complete = !result.error && open->grids.empty();
  try {
    if (open->task.done) {
      open->task.done(result);
    } else if (result.error) {
      std::rethrow_exception(result.error);
    }
  } catch (...) {
    stop(std::current_exception());
  }
  ended.clear();  // closes files, so it stays outside the lock
  lock.lock();
  ledger_.add(Stage::write, {start, Clock::now()});
  closing_bytes_ -= cache_bytes;
  admit_tasks();
  changed_.notify_all();
}

void Scheduler::stop(const std::exception_ptr& error) {
  const Lock lock(mutex_);
  stopping_ = true;
  if (!error_) error_ = error;
  changed_.notify_all();
}

Index Scheduler::pixels_done() {
  const Lock lock(mutex_);
  return ledger_.pixels();
}

RunReport Scheduler::finish() {
  Lock lock(mutex_);
  while (!tasks_.empty()) end_task(lock, tasks_.begin());
  if (error_) std::rethrow_exception(error_);
  RunReport report = ledger_.finish();
  report.stopped = stopping_;
  return report;
}

}  // namespace halotile
