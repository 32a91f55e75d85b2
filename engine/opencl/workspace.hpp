#pragma once

#include <array>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/opencl/devices.hpp"
#include "engine/value_range.hpp"

struct _cl_mem;

namespace halotile {

// A buffer or image on a device, whose owner is elsewhere.
using Memory = _cl_mem*;

// Pixels on a device, addressed by their coordinates in the image. Frames lie below each other.
struct Plane {
  Memory memory = nullptr;
  bool is_image = false;
  PixelType type = PixelType::float32;
  Box box;
  // The column and row of the memory where `box` begins.
  Index column = 0;
  Index row = 0;
  Index row_pitch = 0;  // in pixels
  Index rows_per_frame = 0;
  ValueRange range;
  float nodata_mark = nodata_float32;  // the value that means nodata in a uint16 plane, if any

  Plane crop(const Rect& part) const {
    Plane cropped = *this;
    cropped.box = on_frames(part, box.frames);
    cropped.column += part.x.begin - box.x.begin;
    cropped.row += part.y.begin - box.y.begin;
    return cropped;
  }
};

// Working memory on loan from a workspace. It may be handed back while passes that use it are still
// queued, because the next borrower's passes come after them.
struct Scratch {
  Plane plane;
  std::shared_ptr<void> loan;
};

// One kernel argument. A plane makes two: its memory, and an int4 of column, row, row pitch and
// rows per frame. An extent is an int2.
class Argument {
 public:
  struct Local {
    Index bytes;
  };

  Argument(const Plane& plane) : memory_(plane.memory) {
    set(to_ints<4>({plane.column, plane.row, plane.row_pitch, plane.rows_per_frame}));
  }
  Argument(Memory memory) : memory_(memory) {}
  Argument(Extent extent) { set(to_ints<2>({extent.width, extent.height})); }
  Argument(const std::array<Index, 4>& values) { set(to_ints<4>(values)); }
  Argument(Index value) { set(static_cast<std::int32_t>(value)); }
  Argument(int value) { set(value); }
  Argument(float value) { set(value); }
  Argument(Local local) : size_(local.bytes), is_local_(true) {}

 private:
  friend class Workspace;

  template <std::size_t n>
  static std::array<std::int32_t, n> to_ints(const std::array<Index, n>& values) {
    std::array<std::int32_t, n> ints{};
    std::ranges::copy(values, ints.begin());
    return ints;
  }
  template <typename T>
  void set(const T& value) {
    size_ = sizeof value;
    std::memcpy(bytes_.data(), &value, sizeof value);
  }

  Memory memory_ = nullptr;
  alignas(16) std::array<std::byte, 16> bytes_{};
  std::size_t size_ = 0;
  bool is_local_ = false;
};

// OpenCL C to build: lines of `#define`, and then texts that live as long as the process.
struct ProgramSource {
  std::string defines;
  std::vector<std::string_view> texts;
};

// Work groups to run, and work items in each.
struct Launch {
  Shape groups;
  Extent group_size{1, 1};
};

struct DeviceTraits {
  std::string label;   // its index and name, for messages
  std::string advice;  // the option that avoids it
  Blocking blocking = Blocking::cpu;
  int vector_lanes = 8;
  Index local_bytes = 0;
  Index compute_units = 1;
};

class DeviceState;

// What a filter sees of a slot: an in-order queue on a device, its programs and its working memory.
class Workspace {
 public:
  explicit Workspace(DeviceState& device);
  Workspace(const Workspace&) = delete;
  Workspace& operator=(const Workspace&) = delete;
  ~Workspace();

  const DeviceTraits& device() const;

  // Builds the program if this is the device's first use of it.
  void launch(const ProgramSource& program, const char* kernel, const Launch& launch,
              std::initializer_list<Argument> arguments);

  // The rows of a plane are aligned for vector stores at `aligned_x`, by default their first pixel.
  Scratch borrow(PixelType type, const Box& box, std::optional<Index> aligned_x = std::nullopt);

  // Copies of host pixels and back, for small data. Both wait until the copy is done.
  Scratch upload(const PixelView& pixels, bool as_image = false);
  void download(const Plane& plane, const PixelView& pixels);

  // A buffer that all slots of the device share for as long as `owner` lives. `fill` is called
  // once.
  Memory shared_buffer(const std::shared_ptr<const void>& owner, Index variant, Index bytes,
                       const std::function<void(Memory)>& fill);
  template <typename T>
  Memory shared_copy(const std::shared_ptr<const std::vector<T>>& values) {
    return shared_copy(values, std::as_bytes(std::span(*values)));
  }

  // Calls `work` unless it has already returned on this device under this key.
  void once(const std::string& key, const std::function<void()>& work);

 private:
  friend class OpenClSlot;
  struct State;

  Memory shared_copy(const std::shared_ptr<const void>& owner, std::span<const std::byte> bytes);

  std::unique_ptr<State> state_;
};

}  // namespace halotile
