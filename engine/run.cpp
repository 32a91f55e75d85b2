#include "engine/run.hpp"

#include <oneapi/tbb/concurrent_queue.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <list>
#include <thread>

#include "engine/error.hpp"
#include "engine/host.hpp"
#include "engine/scheduler.hpp"
#include "engine/spread.hpp"
#include "engine/staging.hpp"

namespace halotile {
namespace {

// Keeps the work of slots, and the codecs under it, to the run's number of threads.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::optional<int> threads) {
    static const auto machine = static_cast<int>(std::thread::hardware_concurrency());
    if (const int most = threads.value_or(allowed_cores()); most < machine)
      workers_.emplace(tbb::global_control::max_allowed_parallelism, most);
    // Where all cores may be used they are the limit, and a slot that waits for a disk frees one.
    if (!threads || *threads >= allowed_cores()) return;
    arena_.emplace(*threads);
    entered_.emplace().set_capacity(*threads);
  }

  template <typename Work>
  TimeSpan timed(const Work& work) {
    const Clock::time_point begin = Clock::now();
    if (arena_) {
      const Turn turn(*entered_);
      arena_->execute(work);
    } else {
      work();
    }
    return {begin, Clock::now()};
  }

 private:
  // An arena alone would not do: one that is meant for a single thread admits two.
  struct Turn {
    explicit Turn(tbb::concurrent_bounded_queue<bool>& entered) : queue(entered) {
      queue.push(true);
    }
    ~Turn() {
      bool token = false;
      queue.pop(token);
    }
    tbb::concurrent_bounded_queue<bool>& queue;
  };

  std::optional<tbb::global_control> workers_;
  std::optional<tbb::task_arena> arena_;
  std::optional<tbb::concurrent_bounded_queue<bool>> entered_;
};

// Takes one tile from the source to the sink. The stages of different slots overlap.
TileRecord carry_tile(const Task& task, const Box& box, Slot& slot, const DeviceLimits& device,
                      ThreadLimit& threads) {
  const Index x = task.region.x.begin;
  const Index y = task.region.y.begin;
  const Box in_image = shift(box, x, y);
  const std::optional<PixelView> memory = task.sink->memory_for(box);
  const bool in_place = memory && slot.can_fill(*memory);
  StagedTile tile = stage_tile(task, in_image, slot,
                               in_place ? std::optional(memory->shifted(x, y)) : std::nullopt);

  const TimeSpan read = threads.timed([&] { read_inputs(task, tile); });
  TileOutcome outcome;
  const auto process = [&] { outcome = slot.process(tile); };
  device.computes_in_slot ? void(threads.timed(process)) : process();
  TileRecord record{.trace = {.box = in_image, .stages = outcome.stages},
                    .device_seconds = seconds_between(read.end, Clock::now()),
                    .used_image = outcome.used_image};
  record.trace.stages[Stage::read] = read;
  record.trace.stages[Stage::write] = threads.timed([&] {
    if (outcome.may_hold_nodata) record.nodata_pixels = count_nodata(tile.output);
    if (!in_place) task.sink->write(tile.output.shifted(-x, -y));
  });
  return record;
}

void serve_slot(Scheduler& scheduler, Device& device, Scheduler::Puller puller,
                ThreadLimit& threads, bool memory_is_bounded,
                const std::function<void()>& after_tile) {
  using Order = Scheduler::Order;
  std::shared_ptr<Slot> slot;  // made on first use, so a small job pays for one
  for (Order order; (order = scheduler.next(puller)).kind != Order::leave;) {
    if (order.kind == Order::free_buffers) {
      if (slot) slot->free_buffers();
      continue;
    }
    try {
      if (!slot) {
        slot = device.lend_slot();
        if (memory_is_bounded) slot->free_buffers();  // those of an earlier run
      }
      const WorkingAlone alone(!order.task->plan.needs_helpers);
      TileRecord record = carry_tile(order.task->task, order.tile, *slot, device.limits(), threads);
      record.trace.device = puller.device;
      record.trace.slot = puller.slot;
      scheduler.tile_done(order, record);
    } catch (const DeviceError&) {
      scheduler.stop(std::current_exception());
      scheduler.tile_failed(order, puller.device, std::current_exception());
    } catch (...) {
      scheduler.tile_failed(order, puller.device, std::current_exception());
    }
    if (after_tile) after_tile();
  }
}

std::vector<DeviceLimits> limits_for_run(const Devices& devices, std::optional<int> threads) {
  const int cores = threads.value_or(allowed_cores());
  const int share = static_cast<int>(ceil_div(cores, std::ssize(devices)));
  std::vector<DeviceLimits> all;
  for (const auto& device : devices) {
    DeviceLimits limits = device->limits();
    // A slot reads and writes on a core of its own. A GPU takes three to keep both copy engines and
    // its cores busy, and two more while threads wake. Where a CPU hands tiles to threads of its
    // own, one more covers the gaps.
    const bool has_gaps = !limits.computes_in_slot && cores >= allowed_cores();
    const int useful = limits.is_host ? share + (has_gaps ? 1 : 0) : std::max(share, 5);
    limits.slots = std::min(limits.slots, useful);
    all.push_back(limits);
  }
  return all;
}

// With `caller_serves`, the calling thread is the first slot, and polls between its tiles.
RunReport run_slots(const Devices& devices, const std::vector<DeviceLimits>& limits,
                    const TaskFeed& feed, const RunOptions& options, bool caller_serves) {
  Scheduler scheduler(limits, feed, options);
  ThreadLimit threads(options.threads);
  const auto serve = [&](Scheduler::Puller puller, const std::function<void()>& after_tile = {}) {
    serve_slot(scheduler, *devices[puller.device], puller, threads, options.memory.has_value(),
               after_tile);
  };
  constexpr std::chrono::milliseconds interval{100};
  Clock::time_point next_poll = Clock::now() + interval;
  const auto poll = [&] {
    if (Clock::now() < next_poll) return;
    next_poll = Clock::now() + interval;
    if (options.keep_going && !options.keep_going(scheduler.pixels_done())) scheduler.stop();
  };
  std::list<Worker> slots;
  try {
    for (int device = 0; device < std::ssize(devices); ++device) {
      for (int slot = device == 0 && caller_serves ? 1 : 0; slot < limits[device].slots; ++slot) {
        slots.emplace_back([&, device, slot] { serve({device, slot}); }, limits[device].cores);
      }
    }
    if (caller_serves) serve({}, poll);
    for (const Worker& slot : slots) {
      while (slot.done().wait_until(next_poll) != std::future_status::ready) poll();
      slot.done().get();
    }
  } catch (...) {
    scheduler.stop(std::current_exception());
  }
  slots.clear();  // waits for them
  return scheduler.finish();
}

}  // namespace

RunReport run_tasks(const Devices& devices, const TaskFeed& feed, const RunOptions& options) {
  return run_slots(devices, limits_for_run(devices, options.threads), feed, options, false);
}

RunReport run_task(const Devices& devices, Task task, const RunOptions& options) {
  std::atomic_flag given;
  const TaskFeed feed = [&]() -> std::optional<Task> {
    if (given.test_and_set()) return std::nullopt;
    return std::move(task);
  };
  // Starting a thread takes about as long as filtering a small image, so a short task gets few.
  constexpr Index short_task_pixels = Index{1} << 22;
  const Index pixels = task.region.area() * task.source->layout().shape.frames;
  const bool is_short = pixels <= short_task_pixels && !options.tile && devices.size() == 1;
  std::vector<DeviceLimits> limits = limits_for_run(devices, options.threads);
  if (DeviceLimits& device = limits.front(); is_short) {
    const Index pixels_per_thread = Index{1} << (device.computes_in_slot ? 17 : 20);
    device.slots = static_cast<int>(std::clamp<Index>(pixels / pixels_per_thread, 1, device.slots));
  }
  return run_slots(devices, limits, feed, options, is_short);
}

}  // namespace halotile
