#include <gtest/gtest.h>

#include <atomic>
#include <thread>

#include "engine/error.hpp"
#include "engine/host.hpp"
#include "engine/ledger.hpp"
#include "tests/simulation/simulation.hpp"
#include "tests/support/dice.hpp"

namespace halotile {
namespace {

using namespace std::chrono_literals;
using Settings = SimulatedDevice::Settings;

constexpr Extent small_tile{8, 8};

Devices devices_of(const std::vector<Settings>& all) {
  Devices devices;
  for (const Settings& settings : all)
    devices.push_back(std::make_shared<SimulatedDevice>(settings));
  return devices;
}

// A device that takes this long for a small tile.
Settings taking(std::chrono::duration<double> time, Stage stage = Stage::compute) {
  Settings settings;
  settings.limits.slots = 3;
  settings.seconds_per_pixel[stage] = time.count() / small_tile.area();
  return settings;
}

Task task_of_tiles(Index tiles) {
  return blank_task({small_tile.width, small_tile.height * tiles});
}
CallbackSource& source_of(const Task& task) { return dynamic_cast<CallbackSource&>(*task.source); }
CallbackSink& sink_of(const Task& task) { return dynamic_cast<CallbackSink&>(*task.sink); }

// Makes each task leave its result in the list.
std::shared_ptr<std::vector<std::optional<TaskResult>>> collect_results(std::vector<Task>& tasks) {
  auto results = std::make_shared<std::vector<std::optional<TaskResult>>>(tasks.size());
  for (std::size_t i = 0; i < tasks.size(); ++i) {
    tasks[i].done = [results, i](const TaskResult& result) {
      EXPECT_FALSE(results->at(i)) << "a task ended twice";
      results->at(i) = result;
    };
  }
  return results;
}

std::vector<Task> batch(int count, Index tiles) {
  std::vector<Task> tasks(count);
  for (Task& task : tasks) task = task_of_tiles(tiles);
  return tasks;
}

bool is_whole_blocks(Interval axis, Index block, Index size) {
  return axis.begin % block == 0 && (axis.end % block == 0 || axis.end == size);
}

TEST(Scheduler, WritesEveryWantedPixelOnceFromItsOwnWindow) {
  Dice dice(6);
  for (int round = 0; round < 200; ++round) {
    SCOPED_TRACE(round);
    const Shape shape{dice.between(1, 40), dice.between(1, 40), dice.between(1, 4)};
    const Halo halo = dice.halo(60);
    const Border border = dice.border();
    Task task = blank_task(shape);
    task.region = dice.within(whole(shape)).rect();
    task.filter = std::make_shared<WindowFilter>(
        halo, FilterTraits{.border = border, .block = {dice.size(16), dice.size(16)}});
    source_of(task).on_read = fill_with_pattern;
    const Shape block{dice.size(16), dice.size(16), dice.size(4)};
    sink_of(task).block_shape = block;
    const Box all = on_frames(whole(task.region.extent()), {0, shape.frames});
    const Grid blocks(all, block);
    const Box hole = round % 2 == 0 ? blocks.piece(dice.between(0, blocks.size() - 1)) : Box{};
    if (!hole.empty()) task.parts = subtract(all, hole);

    // A result is the sum of two opposite corners of its window.
    Settings settings = taking(1us);
    settings.compute = [&](const StagedTile& tile) {
      const PixelView& input = tile.inputs[0].pixels;
      for_each_pixel(tile.output.box, [&](Index x, Index y, Index frame) {
        *tile.output.at<float>(x, y, frame) =
            *input.at<std::uint16_t>(x - halo.left, y - halo.top, frame) +
            *input.at<std::uint16_t>(x + halo.right, y + halo.bottom, frame);
      });
    };
    const PixelBuffer sums(PixelType::float32, all);
    sink_of(task).on_write = [&](const PixelView& pixels) {
      const Box& box = pixels.box;
      ASSERT_TRUE(all.contains(box) && is_whole_blocks(box.x, block.width, all.x.end) &&
                  is_whole_blocks(box.y, block.height, all.y.end) &&
                  is_whole_blocks(box.frames, block.frames, all.frames.end));
      for_each_pixel(box, [&](Index x, Index y, Index frame) {
        *sums.view().at<float>(x, y, frame) += *pixels.at<float>(x, y, frame);
      });
    };
    const RunReport report = run_task(devices_of(std::vector(dice.between(1, 3), settings)), task,
                                      {.tile = Extent{dice.between(1, 24), dice.between(1, 24)}});

    EXPECT_EQ(report.pixels, all.volume() - hole.volume());
    const auto padded = [&](Index x, Index y, Index frame) {
      return padded_pattern(x + task.region.x.begin, y + task.region.y.begin, frame, shape.extent(),
                            border);
    };
    int wrong = 0;
    for_each_pixel(all, [&](Index x, Index y, Index frame) {
      const int sum = padded(x - halo.left, y - halo.top, frame) +
                      padded(x + halo.right, y + halo.bottom, frame);
      const bool skipped = hole.contains({{x, x + 1}, {y, y + 1}, {frame, frame + 1}});
      wrong += *sums.view().at<float>(x, y, frame) != (skipped ? 0 : sum);
    });
    ASSERT_EQ(wrong, 0);
  }
}

TEST(Scheduler, KeepsUnlikeTasksWithinTheMemoryBound) {
  Dice dice(7);
  for (int round = 0; round < 20; ++round) {
    MemoryGauge gauge;
    Settings settings = taking(10ns);
    settings.gauge = &gauge;
    std::vector<Task> tasks(12);
    for (Task& task : tasks) {
      task = blank_task({dice.size(4000), dice.size(4000), dice.size(8)});
      task.filter = std::make_shared<WindowFilter>(dice.halo(60));
      source_of(task).source_layout.chunk_bytes = dice.between(0, 1) << 16;
    }
    const auto results = collect_results(tasks);
    const Index bound = dice.between(1, 8) << 19;
    run_tasks(devices_of({settings, settings}), feed_of(tasks), {.memory = bound});
    EXPECT_LE(gauge.peak(), bound) << "round " << round;
    for (const auto& result : *results) EXPECT_TRUE(result && result->complete);
  }
}

TEST(Scheduler, LeavesTasksInASharedFeedUntilItNeedsThem) {
  std::atomic<int> taken = 0;
  std::atomic<int> written = 0;
  const TaskFeed feed = [&]() -> std::optional<Task> {
    const int number = ++taken;
    if (number > 5) return std::nullopt;
    Task task = task_of_tiles(10);
    // All but the three tiles under way have been written of the tasks before.
    EXPECT_GE(written, 10 * (number - 1) - 3);
    sink_of(task).on_write = [&](const PixelView&) { ++written; };
    return task;
  };
  EXPECT_EQ(
      run_tasks(devices_of({taking(100us)}), feed, {.tile = small_tile, .tasks_at_once = 1}).pixels,
      50 * small_tile.area());
  EXPECT_EQ(taken, 6);
}

TEST(Scheduler, SharesTilesBySpeed) {
  const RunReport report =
      run_task(devices_of({taking(20ms), taking(2ms)}), task_of_tiles(110), {.tile = small_tile});
  EXPECT_EQ(report.devices[0].tiles + report.devices[1].tiles, 110);
  EXPECT_GE(report.devices[0].tiles, 2);
  EXPECT_GT(report.devices[1].tiles, 2 * report.devices[0].tiles);
}

TEST(Scheduler, GivesADeviceOfUnknownSpeedOneTileAtATime) {
  std::atomic<int> written = 0;
  Settings stuck = taking(1us);
  stuck.compute = [&](const StagedTile&) {
    while (written < 49) std::this_thread::sleep_for(1ms);
  };
  const Task task = task_of_tiles(50);
  sink_of(task).on_write = [&](const PixelView&) { ++written; };
  EXPECT_LE(
      run_task(devices_of({stuck, taking(100us)}), task, {.tile = small_tile}).devices[0].tiles, 1);
}

TEST(Scheduler, ACpuHelpsAGpuOnlyWithLongWorkThatWaitsForIt) {
  Settings cpu = taking(1ms);
  cpu.limits.is_host = true;
  const auto cpu_tiles = [&](const Settings& gpu, const Task& task) {
    return run_task(devices_of({gpu, cpu}), task, {.tile = small_tile}).devices[1].tiles;
  };
  EXPECT_GT(cpu_tiles(taking(20ms), task_of_tiles(60)), 0);
  EXPECT_EQ(cpu_tiles(taking(5ms), task_of_tiles(20)), 0);
  const Task slow_to_write = task_of_tiles(10);
  sink_of(slow_to_write).on_write = [](const PixelView&) { std::this_thread::sleep_for(20ms); };
  EXPECT_EQ(cpu_tiles(taking(1us), slow_to_write), 0);
}

TEST(Scheduler, NamesTheSlowedStageAsTheBottleneck) {
  const PixelAction dawdle = [](const PixelView&) { std::this_thread::sleep_for(20ms); };
  for (const Stage slowed : all_stages) {
    const Task task = task_of_tiles(16);
    if (slowed == Stage::read) source_of(task).on_read = dawdle;
    if (slowed == Stage::write) sink_of(task).on_write = dawdle;
    Settings settings = taking(20ms, slowed);
    for (double& seconds : settings.seconds_per_pixel.values) seconds += 1e-6;
    const RunReport report = run_task(devices_of({settings, settings}), task, {.tile = small_tile});
    EXPECT_EQ(stage_name(report.bottleneck), stage_name(slowed));
    EXPECT_GE(report.busy_seconds[slowed], 0.05);
  }
}

TEST(Scheduler, ABadSourceSinkOrPlanFailsItsOwnTaskAlone) {
  std::vector<Task> tasks = batch(20, 10);
  const PixelAction fail = [](const PixelView& pixels) {
    if (pixels.box.y.contains(40)) throw Error("broken");
  };
  source_of(tasks[3]).on_read = fail;
  sink_of(tasks[7]).on_write = fail;
  source_of(tasks[11]).source_layout.chunk_bytes = Index{1} << 40;
  tasks[12].parts.emplace();  // nothing is left to do
  const auto results = collect_results(tasks);
  run_tasks(devices_of({taking(10us), taking(30us)}), feed_of(tasks), {.tile = small_tile});
  for (int i = 0; const auto& result : *results) {
    const bool bad = i == 3 || i == 7 || i == 11;
    EXPECT_TRUE(result && result->complete != bad && (result->error != nullptr) == bad) << i;
    ++i;
  }
}

TEST(Scheduler, AFailingDeviceEndsTheRunAndEveryOpenTask) {
  Settings failing = taking(10us);
  std::atomic<int> tiles = 0;
  failing.compute = [&](const StagedTile&) {
    if (++tiles == 30) throw DeviceError("lost");
  };
  std::atomic<int> open = 0;
  std::atomic<int> incomplete = 0;
  const TaskFeed endless = [&] {
    Task task = task_of_tiles(10);
    ++open;
    task.done = [&](const TaskResult& result) {
      --open;
      incomplete += !result.complete;
      EXPECT_EQ(result.complete, result.pixels == 10 * small_tile.area());
    };
    return task;
  };
  EXPECT_THROW(run_tasks(devices_of({taking(50us), failing}), endless, {.tile = small_tile}),
               DeviceError);
  EXPECT_EQ(open, 0);
  EXPECT_GT(incomplete, 0);
}

TEST(Scheduler, ErrorsThatNobodyTakesEndTheRun) {
  const Devices devices = devices_of({taking(1us)});
  const Task unreadable = task_of_tiles(4);
  source_of(unreadable).on_read = [](const PixelView&) { throw Error("read"); };
  EXPECT_THROW(run_task(devices, unreadable, {}), Error);
  Task uncommitted = task_of_tiles(4);
  uncommitted.done = [](const TaskResult&) { throw Error("commit"); };
  EXPECT_THROW(run_task(devices, uncommitted, {}), Error);
  const TaskFeed broken = []() -> std::optional<Task> { throw Error("feed"); };
  EXPECT_THROW(run_tasks(devices, broken, {}), Error);
}

TEST(Scheduler, StopsWhenAskedAndCountsWhatWasWritten) {
  std::vector<Task> tasks = batch(1, 100'000);
  std::atomic<Index> written = 0;
  sink_of(tasks[0]).on_write = [&](const PixelView& pixels) { written += pixels.box.volume(); };
  const auto results = collect_results(tasks);
  const RunReport report =
      run_tasks(devices_of({taking(1ms)}), feed_of(tasks),
                {.tile = small_tile, .keep_going = [](Index pixels) { return pixels == 0; }});
  EXPECT_TRUE(report.stopped);
  EXPECT_EQ(report.pixels, written);
  const std::optional<TaskResult>& result = results->front();
  EXPECT_TRUE(result && !result->complete && !result->error && result->pixels == written);
}

TEST(Ledger, BusyTimeCountsOverlapsOnce) {
  const auto span = [](int begin, int end) {
    return TimeSpan{Clock::time_point(begin * 1s), Clock::time_point(end * 1s)};
  };
  BusyTime busy;
  for (const TimeSpan next : {span(4, 6), span(0, 1), span(8, 9), span(5, 8), span(5, 6)}) {
    busy.add(next);
  }
  EXPECT_DOUBLE_EQ(busy.seconds(), 6);
}

TEST(Threads, ReadsAndWritesStayWithinTheLimit) {
  MemoryGauge at_once;
  const Task task = task_of_tiles(20);
  source_of(task).on_read = sink_of(task).on_write = [&](const PixelView&) {
    at_once.add(1);
    std::this_thread::sleep_for(1ms);
    at_once.add(-1);
  };
  if (allowed_cores() == 1) GTEST_SKIP() << "no limit is below one core";
  run_task(devices_of({taking(1us), taking(1us)}), task, {.tile = small_tile, .threads = 1});
  EXPECT_EQ(at_once.peak(), 1);
}

}  // namespace
}  // namespace halotile
