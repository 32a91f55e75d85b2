#include "tests/simulation/simulation.hpp"

#include <sys/prctl.h>

#include <atomic>
#include <thread>

namespace halotile {

void MemoryGauge::add(Index bytes) {
  const std::lock_guard lock(mutex_);
  bytes_ += bytes;
  peak_ = std::max(peak_, bytes_);
}

Index MemoryGauge::peak() const {
  const std::lock_guard lock(mutex_);
  return peak_;
}

class SimulatedDevice::SimulatedSlot final : public Slot {
 public:
  explicit SimulatedSlot(SimulatedDevice& device) : device_(device) {
    prctl(PR_SET_TIMERSLACK, 1);  // by default a sleep ends 50 us late, which is most of a tile
  }
  ~SimulatedSlot() override { free_buffers(); }

  std::byte* staging(std::size_t index, Index bytes) override {
    buffers_.resize(std::max(buffers_.size(), index + 1));
    Buffer& buffer = buffers_[index];
    if (buffer.bytes < bytes) {
      account(bytes - buffer.bytes);
      buffer = {std::make_unique_for_overwrite<std::byte[]>(bytes), bytes};
    }
    return buffer.memory.get();
  }

  TileOutcome process(const StagedTile& tile) override {
    if (device_.settings_.compute) device_.settings_.compute(tile);
    const PerStage<TimeSpan> stages = device_.book(tile.output.box.volume());
    std::this_thread::sleep_until(stages[Stage::download].end);
    return {stages};
  }

  void free_buffers() override {
    for (const Buffer& buffer : buffers_) account(-buffer.bytes);
    buffers_.clear();
  }

 private:
  struct Buffer {
    std::unique_ptr<std::byte[]> memory;
    Index bytes = 0;
  };

  void account(Index bytes) const {
    if (device_.settings_.gauge != nullptr) device_.settings_.gauge->add(bytes);
  }

  SimulatedDevice& device_;
  std::vector<Buffer> buffers_;
};

std::shared_ptr<Slot> SimulatedDevice::lend_slot() {
  return std::make_shared<SimulatedSlot>(*this);
}

PerStage<TimeSpan> SimulatedDevice::book(Index pixels) {
  const std::lock_guard lock(mutex_);
  PerStage<TimeSpan> stages;
  Clock::time_point ready = Clock::now();
  for (const Stage stage : {Stage::upload, Stage::compute, Stage::download}) {
    const std::chrono::duration<double> length(pixels * settings_.seconds_per_pixel[stage]);
    const Clock::time_point begin = std::max(ready, free_at_[stage]);
    ready = free_at_[stage] = begin + std::chrono::ceil<Clock::duration>(length);
    stages[stage] = {begin, ready};
  }
  return stages;
}

Task blank_task(Shape shape) {
  const auto source = std::make_shared<CallbackSource>();
  source->source_layout.shape = shape;
  return {source, std::make_shared<WindowFilter>(), std::make_shared<CallbackSink>(),
          whole(shape.extent())};
}

TaskFeed feed_of(std::vector<Task> tasks) {
  return [tasks = std::move(tasks),
          next = std::make_shared<std::atomic<std::size_t>>()]() -> std::optional<Task> {
    const std::size_t i = (*next)++;
    return i < tasks.size() ? std::optional(tasks[i]) : std::nullopt;
  };
}

}  // namespace halotile
