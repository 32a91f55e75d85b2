#pragma once

// Stand-ins for all that surrounds the scheduler.

#include <mutex>

#include "engine/device.hpp"
#include "engine/run.hpp"

namespace halotile {

// The bytes in use, and the most that ever were.
class MemoryGauge {
 public:
  void add(Index bytes);
  Index peak() const;

 private:
  mutable std::mutex mutex_;
  Index bytes_ = 0;
  Index peak_ = 0;
};

// A device whose upload, compute and download each serve one tile at a time, and overlap.
class SimulatedDevice final : public Device {
 public:
  struct Settings {
    DeviceLimits limits{.name = "simulated", .slots = 16};
    PerStage<double> seconds_per_pixel;
    std::function<void(const StagedTile&)> compute;
    MemoryGauge* gauge = nullptr;  // of staging memory
  };

  explicit SimulatedDevice(Settings settings) : settings_(std::move(settings)) {}

  const DeviceLimits& limits() const override { return settings_.limits; }
  std::shared_ptr<Slot> lend_slot() override;

 private:
  class SimulatedSlot;
  PerStage<TimeSpan> book(Index pixels);

  const Settings settings_;
  std::mutex mutex_;
  PerStage<Clock::time_point> free_at_;
};

// A filter that has a window and nothing to run.
class WindowFilter final : public Filter {
 public:
  explicit WindowFilter(Halo halo = {}, FilterTraits traits = {})
      : halo_(halo), traits_(std::move(traits)) {}

  const FilterTraits& traits() const override { return traits_; }
  std::vector<Rect> footprint(const Rect& output) const override {
    return {expand(align_outward(output, traits_.block), halo_)};
  }
  ValueRange apply(Workspace&, std::span<const Plane>, const Plane&) const override { return {}; }

 private:
  Halo halo_;
  FilterTraits traits_;
};

using PixelAction = std::function<void(const PixelView&)>;

struct CallbackSource final : Source {
  const SourceLayout& layout() const override { return source_layout; }
  void read(const PixelView& pixels) override { on_read(pixels); }

  SourceLayout source_layout;
  PixelAction on_read = [](const PixelView&) {};
};

struct CallbackSink final : Sink {
  Shape block() const override { return block_shape; }
  void write(const PixelView& pixels) override { on_write(pixels); }

  Shape block_shape;
  PixelAction on_write = [](const PixelView&) {};
};

// A task whose reads and writes take no time.
Task blank_task(Shape shape);

// Gives the tasks in order.
TaskFeed feed_of(std::vector<Task> tasks);

}  // namespace halotile
