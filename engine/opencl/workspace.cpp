#include "engine/opencl/workspace.hpp"

#include "engine/device.hpp"
#include "engine/opencl/device_state.hpp"
#include "engine/opencl/quirks.hpp"

namespace halotile {
namespace {

using Triple = cl::array<cl::size_type, 3>;

Triple triple(Index a, Index b, Index c) {
  return {static_cast<cl::size_type>(a), static_cast<cl::size_type>(b),
          static_cast<cl::size_type>(c)};
}

// A plane and host pixels of the same shape, as OpenCL's rectangle copies want them.
struct RectCopy {
  RectCopy(const Plane& plane, const PixelView& host)
      : pixel(bytes_per_pixel(plane.type)),
        origin(triple(plane.column * pixel, plane.row, 0)),
        region(triple(host.row_bytes(), host.box.y.size(), host.box.frames.size())),
        row_pitch(plane.row_pitch * pixel),
        frame_pitch(row_pitch * plane.rows_per_frame) {}

  Index pixel;
  Triple origin;
  Triple region;
  Index row_pitch;
  Index frame_pitch;
};

// Texts never move, so their addresses stand for their content.
std::string key_of(const ProgramSource& program) {
  std::string key = program.defines;
  for (const std::string_view text : program.texts) {
    key += std::to_string(reinterpret_cast<std::uintptr_t>(text.data())) + ' ';
  }
  return key;
}

}  // namespace

Workspace::Workspace(DeviceState& device)
    : state_(new State{device, cl::CommandQueue(device.context(), device.settings().device,
                                                CL_QUEUE_PROFILING_ENABLE)}) {}

Workspace::~Workspace() = default;

const DeviceTraits& Workspace::device() const { return state_->device.settings().traits; }

void Workspace::launch(const ProgramSource& program, const char* name, const Launch& launch,
                       std::initializer_list<Argument> arguments) {
  const std::string key = key_of(program);
  cl::Kernel& kernel = state_->kernels[key + name];
  if (kernel() == nullptr) kernel = cl::Kernel(state_->device.program(key, program), name);
  cl_uint index = 0;
  for (const Argument& argument : arguments) {
    if (argument.memory_ != nullptr) kernel.setArg(index++, sizeof(cl_mem), &argument.memory_);
    if (argument.size_ == 0) continue;
    kernel.setArg(index++, argument.size_, argument.is_local_ ? nullptr : argument.bytes_.data());
  }
  const auto [width, height] = launch.group_size;
  const Shape groups = launch.groups;
  if (state_->device.settings().computes_in_slot) {
    state_->last_pass = quirks::enqueue_folded(state_->queue, kernel, groups, launch.group_size);
  } else {
    state_->queue.enqueueNDRangeKernel(
        kernel, cl::NullRange,
        cl::NDRange(groups.width * width, groups.height * height, groups.frames),
        cl::NDRange(width, height, 1), nullptr, &state_->last_pass);
  }
  if (state_->first_pass() == nullptr) state_->first_pass = state_->last_pass;
}

Scratch Workspace::borrow(PixelType type, const Box& box, std::optional<Index> aligned_x) {
  constexpr Index alignment = 16;  // pixels
  const Index lead = aligned_x.value_or(box.x.begin) - box.x.begin;
  const Index column = round_up(lead, alignment) - lead;
  const Index pitch = round_up(column + box.x.size(), alignment);
  const Index bytes =
      pitch * box.y.size() * box.frames.size() * bytes_per_pixel(type) + overrun_bytes;

  // Take the smallest block that is large enough, or else replace the largest, so that there are
  // never more blocks than loans at one time.
  auto& idle = state_->idle_scratch;
  std::ranges::sort(idle, {}, &State::Block::bytes);
  auto found = std::ranges::lower_bound(idle, bytes, {}, &State::Block::bytes);
  State::Block block;
  if (found != idle.end()) {
    block = *found;
    idle.erase(found);
  } else {
    if (!idle.empty()) idle.pop_back();
    block = {state_->device.allocate(bytes), bytes};
  }
  return {{block.buffer(), false, type, box, column, 0, pitch, box.y.size()},
          std::shared_ptr<void>(nullptr, [&idle, block](void*) { idle.push_back(block); })};
}

Scratch Workspace::upload(const PixelView& pixels, bool as_image) {
  const Shape shape = pixels.box.shape();
  const Index pixel = bytes_per_pixel(pixels.type);
  if (as_image) {
    const Extent size{shape.width, shape.height * shape.frames};
    auto image = std::make_shared<cl::Image2D>(make_uint16_image(state_->device.context(), size));
    state_->queue.enqueueWriteImage(*image, CL_TRUE, triple(0, 0, 0),
                                    triple(size.width, size.height, 1), pixels.row_pitch * pixel, 0,
                                    pixels.data);
    return {{(*image)(), true, pixels.type, pixels.box, 0, 0, 0, shape.height}, image};
  }
  Scratch scratch = borrow(pixels.type, pixels.box);
  const RectCopy copy(scratch.plane, pixels);
  state_->queue.enqueueWriteBufferRect(cl::Buffer(scratch.plane.memory, true), CL_TRUE, copy.origin,
                                       triple(0, 0, 0), copy.region, copy.row_pitch,
                                       copy.frame_pitch, pixels.row_pitch * pixel,
                                       pixels.frame_pitch * pixel, pixels.data);
  return scratch;
}

void Workspace::download(const Plane& plane, const PixelView& pixels) {
  const RectCopy copy(plane, pixels);
  state_->queue.enqueueReadBufferRect(cl::Buffer(plane.memory, true), CL_TRUE, copy.origin,
                                      triple(0, 0, 0), copy.region, copy.row_pitch,
                                      copy.frame_pitch, pixels.row_pitch * copy.pixel,
                                      pixels.frame_pitch * copy.pixel, pixels.data);
}

Memory Workspace::shared_buffer(const std::shared_ptr<const void>& owner, Index variant,
                                Index bytes, const std::function<void(Memory)>& fill) {
  return state_->device.shared_buffer(owner, variant, bytes, [&](Memory memory) {
    fill(memory);
    state_->queue.finish();  // other queues are about to read it
  });
}

Memory Workspace::shared_copy(const std::shared_ptr<const void>& owner,
                              std::span<const std::byte> bytes) {
  return shared_buffer(owner, -1, std::ssize(bytes), [&](Memory memory) {
    state_->queue.enqueueWriteBuffer(cl::Buffer(memory, true), CL_TRUE, 0, bytes.size(),
                                     bytes.data());
  });
}

void Workspace::once(const std::string& key, const std::function<void()>& work) {
  state_->device.once(key, [&] {
    // Its passes are no part of the tile's time.
    const cl::Event first = state_->first_pass;
    work();
    state_->first_pass = first;
  });
}

}  // namespace halotile
