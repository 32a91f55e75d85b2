#include "kernels/launch.hpp"

#include "cl_source.hpp"
#include "engine/error.hpp"

namespace halotile {
namespace {

constexpr std::int32_t no_pixel = std::numeric_limits<std::int32_t>::max();

PixelView view_of(std::int32_t& word) {
  return dense_view(&word, PixelType::int32, whole(Shape{}));
}

}  // namespace

ProgramSource program_for(const Workspace& workspace, std::string_view text, const Plane& input,
                          int gpu_lanes, const std::string& defines) {
  const char* buffer = input.type == PixelType::uint16 ? "UINT16_BUFFER" : "FLOAT_BUFFER";
  const bool gpu = is_gpu(workspace);
  return {fmt::format("#define GPU {:d}\n#define LANES {}\n#define INPUT {}\n{}", gpu,
                      gpu ? gpu_lanes : workspace.device().vector_lanes,
                      input.is_image ? "UINT16_IMAGE" : buffer, defines),
          {cl_source::common, text}};
}

Launch blocks_of(const Plane& output, Extent block, Extent group_size) {
  const Shape shape = output.box.shape();
  return {{ceil_div(shape.width, block.width), ceil_div(shape.height, block.height), shape.frames},
          group_size};
}

Launch vectors_of(const Workspace& workspace, const Plane& output, int gpu_lanes, int rows) {
  if (is_gpu(workspace)) return blocks_of(output, {32 * gpu_lanes, 4 * rows}, {32, 4});
  return blocks_of(output, {output.box.x.size(), 16});
}

Watch::Watch(Workspace& workspace, const Plane& output, bool active)
    : workspace_(workspace), active_(active), box_(output.box), word_{output} {
  std::int32_t word = no_pixel;
  if (active) word_ = workspace.upload(view_of(word));
}

std::optional<Box> Watch::first() const {
  std::int32_t word = no_pixel;
  if (active()) workspace_.download(word_.plane, view_of(word));
  if (word == no_pixel) return std::nullopt;
  return shift(Grid(whole(box_.shape()), {1, 1, 1}).cell(word), box_.x.begin, box_.y.begin,
               box_.frames.begin);
}

void Watch::refuse_overflow() const {
  if (const std::optional<Box> pixel = first()) {
    const Index frame = pixel->frames.begin;
    throw Error("the result at pixel {},{}{} is outside +-2147483647; use --dtype float32",
                pixel->x.begin, pixel->y.begin,
                frame > 0 ? fmt::format(" of frame {}", frame) : "");
  }
}

ValueRange Watch::range() const {
  return {-largest_plain, largest_plain, !active() || first().has_value()};
}

}  // namespace halotile
