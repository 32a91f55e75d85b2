#include "engine/run.hpp"

#include <oneapi/tbb/concurrent_queue.h>
#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>

#include <atomic>
#include <future>

#include "engine/error.hpp"
#include "engine/host.hpp"
#include "engine/scheduler.hpp"
#include "engine/staging.hpp"

namespace halotile {
namespace {

// Keeps reading, writing and the codecs under them to the run's number of threads.
class ThreadLimit {
 public:
  explicit ThreadLimit(std::optional<int> threads)
      : workers_(tbb::global_control::max_allowed_parallelism, threads.value_or(allowed_cores())) {
    // Where all cores may be used they are the limit, and a slot that waits for a disk frees one.
    if (!threads || *threads >= allowed_cores()) return;
    arena_.emplace(*threads);
    entered_.set_capacity(*threads);
  }

  template <typename Work>
  TimeSpan timed(const Work& work) {
    const Clock::time_point begin = Clock::now();
    if (arena_) {
      const Turn turn(entered_);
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

  tbb::global_control workers_;
  std::optional<tbb::task_arena> arena_;
  tbb::concurrent_bounded_queue<bool> entered_;
};

// Takes one tile from the source to the sink. The stages of different slots overlap.
TileRecord carry_tile(const Task& task, const Box& box, Slot& slot, ThreadLimit& threads) {
  const Index x = task.region.x.begin;
  const Index y = task.region.y.begin;
  const Box in_image = shift(box, x, y);
  const std::optional<PixelView> memory = task.sink->memory_for(box);
  const bool in_place = memory && slot.can_fill(*memory);
  StagedTile tile = stage_tile(task, in_image, slot,
                               in_place ? std::optional(memory->shifted(x, y)) : std::nullopt);

  const TimeSpan read = threads.timed([&] { read_inputs(task, tile); });
  const TileOutcome outcome = slot.process(tile);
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
                ThreadLimit& threads, bool memory_is_bounded) {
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
      TileRecord record = carry_tile(order.task->task, order.tile, *slot, threads);
      record.trace.device = puller.device;
      record.trace.slot = puller.slot;
      scheduler.tile_done(order, record);
    } catch (const DeviceError&) {
      scheduler.stop(std::current_exception());
      scheduler.tile_failed(order, puller.device, std::current_exception());
    } catch (...) {
      scheduler.tile_failed(order, puller.device, std::current_exception());
    }
  }
}

std::vector<DeviceLimits> limits_for_run(const Devices& devices, std::optional<int> threads) {
  const int cores = threads.value_or(allowed_cores());
  const int share = static_cast<int>(ceil_div(cores, std::ssize(devices)));
  std::vector<DeviceLimits> all;
  for (const auto& device : devices) {
    DeviceLimits limits = device->limits();
    // A slot reads and writes on a core of its own. A GPU takes three to keep both copy engines and
    // its cores busy, and two more while threads wake. One beyond a CPU's cores covers the gaps
    // between stages.
    const int useful =
        limits.is_host ? share + (cores < allowed_cores() ? 0 : 1) : std::max(share, 5);
    limits.slots = std::min(limits.slots, useful);
    all.push_back(limits);
  }
  return all;
}

}  // namespace

RunReport run_tasks(const Devices& devices, const TaskFeed& feed, const RunOptions& options) {
  const std::vector<DeviceLimits> limits = limits_for_run(devices, options.threads);
  Scheduler scheduler(limits, feed, options);
  ThreadLimit threads(options.threads);
  std::vector<std::future<void>> slots;
  try {
    for (int device = 0; device < std::ssize(devices); ++device) {
      for (int slot = 0; slot < limits[device].slots; ++slot) {
        slots.push_back(std::async(std::launch::async, [&, device, slot] {
          if (const auto node = limits[device].numa_node) bind_thread_to_node(*node);
          serve_slot(scheduler, *devices[device], {device, slot}, threads,
                     options.memory.has_value());
        }));
      }
    }
    for (std::future<void>& slot : slots) {
      while (slot.wait_for(std::chrono::milliseconds(100)) != std::future_status::ready) {
        if (options.keep_going && !options.keep_going(scheduler.pixels_done())) scheduler.stop();
      }
      slot.get();
    }
  } catch (...) {
    scheduler.stop(std::current_exception());
  }
  slots.clear();  // waits for them
  return scheduler.finish();
}

RunReport run_task(const Devices& devices, Task task, const RunOptions& options) {
  std::atomic_flag given;
  const TaskFeed feed = [&]() -> std::optional<Task> {
    if (given.test_and_set()) return std::nullopt;
    return std::move(task);
  };
  // Starting threads would take as long as a small task does.
  constexpr Index small_pixels = Index{1} << 18;
  const Index pixels = task.region.area() * task.source->layout().shape.frames;
  if (pixels > small_pixels || options.tile || devices.size() > 1)
    return run_tasks(devices, feed, options);
  DeviceLimits limits = devices.front()->limits();
  limits.slots = 1;
  Scheduler scheduler({limits}, feed, options);
  ThreadLimit threads(options.threads);
  serve_slot(scheduler, *devices.front(), {}, threads, options.memory.has_value());
  return scheduler.finish();
}

}  // namespace halotile
