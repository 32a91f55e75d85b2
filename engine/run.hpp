#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "engine/sink.hpp"
#include "engine/source.hpp"
#include "engine/timeline.hpp"

namespace halotile {

class Device;
class Filter;

using Devices = std::vector<std::shared_ptr<Device>>;

struct TaskResult {
  // Every part has been written. If not, either `error` is set or the run was stopped.
  bool complete = false;
  std::exception_ptr error;
  Index pixels = 0;
  Index nodata_pixels = 0;
};

// One image or stack to filter.
struct Task {
  std::shared_ptr<Source> source;
  std::shared_ptr<const Filter> filter;
  std::shared_ptr<Sink> sink;
  // The window of the image that the sink receives, on every frame.
  Rect region;
  // What is to be computed, in the sink's coordinates and in whole blocks of it. All, if not set.
  std::optional<std::vector<Box>> parts;
  // Called once, on one of the run's threads, after the task's last write. An error of a source or
  // a sink fails this task alone. Throwing from here ends the run. Without a callback, an error of
  // the task does.
  std::function<void(const TaskResult&)> done;
  Index id = 0;  // for the caller's own use
};

// Gives the next task, or nothing when there is none left. Several threads call it at once, so that
// files are opened side by side. Throwing ends the run.
using TaskFeed = std::function<std::optional<Task>()>;

struct RunOptions {
  std::optional<Extent> tile;
  std::optional<Index> memory;  // bytes
  std::optional<int> threads;
  bool keep_trace = false;
  // Called on the caller's thread about ten times a second, with the pixels written so far.
  // Returning false stops the run once the tiles under way are written; so does throwing.
  std::function<bool(Index pixels)> keep_going;
  // Bounds the tasks that are taken from the feed ahead of need, where others draw from it too.
  std::optional<int> tasks_at_once;
};

struct DeviceReport {
  std::string name;
  std::string upload;  // "image" or "buffer"
  Index tiles = 0;
  Index pixels = 0;
  double busy_seconds = 0;  // while it computed
};

struct RunReport {
  TimeSpan time;
  Index pixels = 0;
  Index nodata_pixels = 0;
  // For how long at least one tile was in each stage. The device stages are means over the devices.
  PerStage<double> busy_seconds;
  Stage bottleneck = Stage::read;
  std::vector<DeviceReport> devices;
  std::vector<TileTrace> trace;
  bool stopped = false;  // by `keep_going`
};

// Streams the tiles of all tasks through the devices. Devices keep their programs and buffers from
// one run to the next, and may serve several runs at once. If the run ends with an exception, every
// task that the feed gave has had its `done` call.
RunReport run_tasks(const Devices& devices, const TaskFeed& feed, const RunOptions& options);
RunReport run_task(const Devices& devices, Task task, const RunOptions& options);

}  // namespace halotile
