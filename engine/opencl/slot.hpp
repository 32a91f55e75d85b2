#pragma once

#include "engine/device.hpp"
#include "engine/opencl/device_state.hpp"

namespace halotile {

// A slot has a queue of its own, so the driver overlaps its transfers with other slots' passes.
class OpenClSlot final : public Slot {
 public:
  explicit OpenClSlot(DeviceState& device) : device_(device), workspace_(device) {}

  std::byte* staging(std::size_t index, Index bytes) override;
  bool can_fill(const PixelView& memory) const override;
  TileOutcome process(const StagedTile& tile) override;
  void free_buffers() override;

 private:
  // Host memory, and for a device with its own memory the buffer there. Index 0 is the output.
  struct Buffers {
    std::shared_ptr<std::byte> host;
    Index bytes = 0;
    cl::Buffer on_device;
  };

  // The commands of one tile, for their times.
  struct Transfers {
    std::vector<cl::Event> uploads;
    cl::Event download;
    std::vector<cl::Buffer> wrapped;  // host memory that the device works in
  };

  cl::CommandQueue& queue() { return workspace_.state_->queue; }
  std::shared_ptr<std::byte> allocate_pinned(Index bytes);
  Plane plane_for(std::size_t index, const PixelView& pixels, Transfers& transfers);
  Plane upload(std::size_t index, const PixelView& pixels, Transfers& transfers);
  void download(const Plane& plane, const PixelView& pixels, Transfers& transfers);
  Index strip_width(const StagedTile& tile) const;
  PerStage<TimeSpan> times(const Transfers& transfers, Clock::time_point download_queued) const;

  DeviceState& device_;
  Workspace workspace_;
  std::vector<Buffers> buffers_;
  cl::Image2D image_;
  Extent image_size_{0, 0};
};

}  // namespace halotile
