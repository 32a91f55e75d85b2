#pragma once

#include <string>
#include <string_view>

#include "engine/opencl/workspace.hpp"

// What all passes need to build and launch their programs.
namespace halotile {

inline bool is_gpu(const Workspace& workspace) {
  return workspace.device().blocking == Blocking::gpu;
}

// `text` after common.cl, built for this device and to read planes like `input`.
ProgramSource program_for(const Workspace& workspace, std::string_view text, const Plane& input,
                          int gpu_lanes, const std::string& defines = {});

// One group for each block of `output`.
Launch blocks_of(const Plane& output, Extent block, Extent group_size = {1, 1});

// The groups that FOR_EACH_VECTOR expects.
Launch vectors_of(const Workspace& workspace, const Plane& output, int gpu_lanes, int rows = 1);

// A word in which a pass reports the first pixel that meets some condition. Reading it waits for
// the device, so it is only `active` where the range of the values leaves that in doubt.
class Watch {
 public:
  Watch(Workspace& workspace, const Plane& output, bool active);

  // The pass's two arguments.
  int active() const { return active_ ? 1 : 0; }
  Memory memory() const { return word_.plane.memory; }

  // Where the condition held, in the image.
  std::optional<Box> first() const;

  // For a pass that reports results outside int32: throws an Error that names the pixel.
  void refuse_overflow() const;

  // For a pass that reports nodata and results beyond `largest_plain`: the range of its output.
  static constexpr float largest_plain = 1e15F;
  ValueRange range() const;

 private:
  Workspace& workspace_;
  bool active_;
  Box box_;
  Scratch word_;
};

}  // namespace halotile
