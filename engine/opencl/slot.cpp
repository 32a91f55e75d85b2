#include "engine/opencl/slot.hpp"

#include "engine/host.hpp"

namespace halotile {
namespace {

// From the first pixel to just past the last.
Index bytes_spanned(const PixelView& pixels) {
  const Box& box = pixels.box;
  return pixels.at(box.x.end, box.y.end - 1, box.frames.end - 1) - pixels.data;
}

}  // namespace

std::shared_ptr<std::byte> OpenClSlot::allocate_pinned(Index bytes) {
  constexpr cl_map_flags both_ways = CL_MAP_READ | CL_MAP_WRITE;
  const cl::Buffer buffer(device_.context(), CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR, bytes);
  void* memory = queue().enqueueMapBuffer(buffer, CL_TRUE, both_ways, 0, bytes);
  return {static_cast<std::byte*>(memory), [buffer, queue = queue()](std::byte* mapped) {
            clEnqueueUnmapMemObject(queue(), buffer(), mapped, 0, nullptr, nullptr);
            clFinish(queue());
          }};
}

std::byte* OpenClSlot::staging(std::size_t index, Index bytes) try {
  if (index >= buffers_.size()) buffers_.resize(index + 1);
  Buffers& buffers = buffers_[index];
  bytes += overrun_bytes;
  if (buffers.bytes < bytes) {
    buffers = {};
    buffers.host = device_.settings().is_host ? std::shared_ptr<std::byte>(allocate_pages(bytes))
                                              : allocate_pinned(bytes);
    buffers.bytes = bytes;
  }
  return buffers.host.get();
} catch (const cl::Error& error) {
  throw device_.failure(error);
}

bool OpenClSlot::can_fill(const PixelView& memory) const {
  const DeviceState::Settings& settings = device_.settings();
  // The spans of neighbouring tiles may overlap, which OpenCL leaves undefined for other devices.
  return settings.computes_in_slot && settings.traits.blocking == Blocking::cpu &&
         memory.row_pitch > 0 && memory.frame_pitch > 0 &&
         memory.frame_pitch % memory.row_pitch == 0 && bytes_spanned(memory) <= Index{1} << 30;
}

void OpenClSlot::free_buffers() {
  buffers_.clear();
  image_ = {};
  image_size_ = {0, 0};
  workspace_.state_->idle_scratch.clear();
}

Plane OpenClSlot::plane_for(std::size_t index, const PixelView& pixels, Transfers& transfers) {
  Plane plane{.type = pixels.type,
              .box = pixels.box,
              .row_pitch = pixels.row_pitch,
              .rows_per_frame = pixels.frame_pitch / pixels.row_pitch};
  if (device_.settings().is_host) {
    // A new buffer over filled memory holds its content by definition, and costs a microsecond.
    const bool is_input = index > 0;
    const cl_mem_flags access = is_input ? CL_MEM_READ_ONLY : CL_MEM_READ_WRITE;
    transfers.wrapped.emplace_back(device_.context(), access | CL_MEM_USE_HOST_PTR,
                                   bytes_spanned(pixels) + (is_input ? overrun_bytes : 0),
                                   pixels.data);
    plane.memory = transfers.wrapped.back()();
  } else {
    Buffers& buffers = buffers_[index];
    if (buffers.on_device() == nullptr) {
      buffers.on_device = cl::Buffer(device_.context(), CL_MEM_READ_WRITE, buffers.bytes);
    }
    plane.memory = buffers.on_device();
  }
  return plane;
}

Plane OpenClSlot::upload(std::size_t index, const PixelView& pixels, Transfers& transfers) {
  const Shape shape = pixels.box.shape();
  const Extent size{shape.width, shape.height * shape.frames};
  const bool as_image = index == 1 && pixels.type == PixelType::uint16 &&
                        whole(device_.settings().largest_image).contains(whole(size));
  if (as_image) {
    if (!whole(image_size_).contains(whole(size))) {
      // Growing in both directions at once would let a wide and a tall tile add up to a huge image.
      image_ = make_uint16_image(device_.context(), size);
      image_size_ = size;
    }
    const cl::array<cl::size_type, 3> region{static_cast<cl::size_type>(size.width),
                                             static_cast<cl::size_type>(size.height), 1};
    queue().enqueueWriteImage(image_, CL_FALSE, {0, 0, 0}, region, pixels.row_pitch * 2, 0,
                              pixels.data, nullptr, &transfers.uploads.emplace_back());
    return {image_(), true, pixels.type, pixels.box, 0, 0, 0, shape.height};
  }
  const Plane plane = plane_for(index, pixels, transfers);
  if (!device_.settings().is_host) {
    queue().enqueueWriteBuffer(buffers_[index].on_device, CL_FALSE, 0, bytes_spanned(pixels),
                               pixels.data, nullptr, &transfers.uploads.emplace_back());
  }
  return plane;
}

void OpenClSlot::download(const Plane& plane, const PixelView& pixels, Transfers& transfers) {
  const cl::Buffer buffer(plane.memory, true);
  if (device_.settings().is_host) {
    // Mapping is what entitles the host to read the memory. Nothing is copied.
    void* mapped = queue().enqueueMapBuffer(buffer, CL_FALSE, CL_MAP_READ, 0, bytes_spanned(pixels),
                                            nullptr, &transfers.download);
    queue().enqueueUnmapMemObject(buffer, mapped);
  } else {
    queue().enqueueReadBuffer(buffer, CL_FALSE, 0, bytes_spanned(pixels), pixels.data, nullptr,
                              &transfers.download);
  }
}

// The device has a clock of its own. The moment at which the download was queued is known on both.
PerStage<TimeSpan> OpenClSlot::times(const Transfers& transfers,
                                     Clock::time_point download_queued) const {
  const cl_ulong anchor = transfers.download.getProfilingInfo<CL_PROFILING_COMMAND_QUEUED>();
  const auto on_host = [&](cl_ulong ticks) {
    return download_queued + std::chrono::nanoseconds(static_cast<std::int64_t>(ticks - anchor));
  };
  const auto span = [&](const cl::Event& first, const cl::Event& last) {
    // NVIDIA's driver may mark an event as complete a little after a later one.
    cl::Event::waitForEvents({first, last});
    return TimeSpan{on_host(first.getProfilingInfo<CL_PROFILING_COMMAND_START>()),
                    on_host(last.getProfilingInfo<CL_PROFILING_COMMAND_END>())};
  };
  PerStage<TimeSpan> stages;
  if (!transfers.uploads.empty()) {
    stages[Stage::upload] = span(transfers.uploads.front(), transfers.uploads.back());
  }
  stages[Stage::compute] = span(workspace_.state_->first_pass, workspace_.state_->last_pass);
  if (!device_.settings().is_host) {
    stages[Stage::download] = span(transfers.download, transfers.download);
  }
  return stages;
}

// On a CPU the passes take a band strip by strip, so that what lies between them stays in the
// core's cache. Others pay too much for a launch, and an FFT has blocks of its own.
Index OpenClSlot::strip_width(const StagedTile& tile) const {
  constexpr Index strip_pixels = Index{1} << 16;
  const FilterTraits& filter = tile.filter->traits();
  const Shape output = tile.output.box.shape();
  const Shape input = tile.inputs.front().pixels.box.shape();
  if (!device_.settings().computes_in_slot || filter.scratch_planes == 0 || filter.block.area() > 1)
    return output.width;
  const Index least = std::max<Index>(16 * (input.width - output.width), 256);
  const Index wanted = std::max(strip_pixels / input.height / input.frames, least);
  return round_up(ceil_div(output.width, std::max<Index>(output.width / wanted, 1)), 96);
}

TileOutcome OpenClSlot::process(const StagedTile& tile) {
  Transfers transfers;
  try {
    std::unique_lock turn = device_.turn_to_enqueue();
    std::vector<Plane> inputs;
    for (const auto& [pixels, range] : tile.inputs) {
      inputs.push_back(upload(inputs.size() + 1, pixels, transfers));
      inputs.back().range = range;
    }
    const Plane output = plane_for(0, tile.output, transfers);
    workspace_.state_->first_pass = cl::Event();
    bool nodata = false;
    const auto [x, y] = output.box.rect();
    for (Index left = x.begin, width = strip_width(tile); left < x.end; left += width) {
      const Plane strip = output.crop({{left, std::min(left + width, x.end)}, y});
      nodata |= tile.filter->apply(workspace_, inputs, strip).nodata;
    }
    const Clock::time_point download_queued = Clock::now();
    download(output, tile.output, transfers);
    queue().flush();
    if (turn) turn.unlock();
    transfers.download.wait();  // unlike `finish`, this reports a command that failed
    if (device_.settings().is_host) queue().finish();
    return {times(transfers, download_queued), nodata, inputs.front().is_image};
  } catch (const cl::Error& error) {
    clFinish(queue()());  // queued commands still use the staging memory
    throw device_.failure(error);
  } catch (...) {
    clFinish(queue()());
    throw;
  }
}

}  // namespace halotile
