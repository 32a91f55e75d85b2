#include "kernels/passes.hpp"

#include "cl_source.hpp"
#include "kernels/launch.hpp"

namespace halotile {
namespace {

constexpr int gpu_lanes = 4;

template <typename... More>
void launch_pointwise(Workspace& workspace, const char* kernel, const Plane& input,
                      const Plane& output, const More&... more) {
  workspace.launch(program_for(workspace, cl_source::pointwise, input, gpu_lanes,
                               std::string("#define KERNEL ") + kernel + "\n"),
                   "pointwise", vectors_of(workspace, output, gpu_lanes),
                   {input.crop(output.box.rect()), output, output.box.rect().extent(), more...});
}

Plane on_rows_of(const Plane& output, const Plane& side) {
  if (side.box.y.size() > 1) return side.crop(output.box.rect());
  Plane row = side.crop({output.box.x, side.box.y});
  row.row_pitch = 0;
  return row;
}

// The image's edges as seen from a plane, which reaches no edge that is far away.
std::array<Index, 4> edges_from(const Box& piece, Extent image) {
  constexpr Index far = Index{1} << 28;
  const auto from = [&](Index edge, Interval axis) {
    return std::clamp(edge - axis.begin, -far, far);
  };
  return {from(0, piece.x), from(image.width, piece.x), from(0, piece.y),
          from(image.height, piece.y)};
}

}  // namespace

void convert(Workspace& workspace, const Plane& input, const Plane& output) {
  launch_pointwise(workspace, "COPY", input, output, input.nodata_mark);
}

void round_to_int32(Workspace& workspace, const Plane& input, const Plane& output) {
  const bool unbounded = input.range.nodata && input.type != PixelType::uint16;
  const Watch watch(workspace, output, unbounded || input.range.magnitude() > 2.14e9);
  launch_pointwise(workspace, "ROUND", input, output, input.nodata_mark, watch.active(),
                   watch.memory());
  watch.refuse_overflow();
}

ValuesAndMask split_off_nodata(Workspace& workspace, const Plane& input) {
  ValuesAndMask parts{workspace.borrow(PixelType::float32, input.box),
                      workspace.borrow(PixelType::float32, input.box)};
  launch_pointwise(workspace, "SPLIT", input, parts.values.plane, input.nodata_mark,
                   parts.mask.plane.memory);
  return parts;
}

void rescale(Workspace& workspace, const Plane& sums, const Plane& lost, const Plane& mask,
             double total, const Plane& output) {
  const Rect rect = output.box.rect();
  launch_pointwise(workspace, "RESCALE", sums, output, lost.crop(rect), mask.crop(rect),
                   static_cast<float>(total));
}

void combine(Workspace& workspace, Combination how, double factor, const Plane& a, const Plane& b,
             const Plane& output) {
  launch_pointwise(workspace, "COMBINE", a, output, b.crop(output.box.rect()),
                   static_cast<int>(how), static_cast<float>(factor));
}

ValueRange correct_flatfield(Workspace& workspace, const Plane& input, const Plane& flat,
                             const Plane* dark, const Plane& output) {
  const ValueRange zero = dark != nullptr ? dark->range : ValueRange{0, 0};
  const bool nodata = input.range.nodata || flat.range.nodata || zero.nodata;
  const double least_gain = flat.range.low - zero.high;
  const double bound = 1.001 * (input.range.magnitude() + zero.magnitude()) / least_gain;
  const bool surely_plain = !nodata && least_gain > 0 && bound < Watch::largest_plain &&
                            flat.range.high - zero.low < 1e38;
  const Watch watch(workspace, output, !nodata && !surely_plain);
  const Plane& dark_or_flat = dark != nullptr ? *dark : flat;
  const Extent bytes{bytes_per_pixel(flat.type), dark != nullptr ? bytes_per_pixel(dark->type) : 0};
  launch_pointwise(workspace, "FLATFIELD", input, output, input.nodata_mark,
                   on_rows_of(output, flat), flat.nodata_mark, on_rows_of(output, dark_or_flat),
                   dark_or_flat.nodata_mark, bytes, Watch::largest_plain, watch.active(),
                   watch.memory());
  return surely_plain ? ValueRange{-bound, bound} : watch.range();
}

void fill_border(Workspace& workspace, const Plane& plane, Extent image, const Border& border) {
  const Extent size = plane.box.rect().extent();
  const Index rows = is_gpu(workspace) ? 1 : 256;
  workspace.launch(program_for(workspace, cl_source::border, plane, 1), "fill_border",
                   blocks_of(plane, {size.width, rows}, {is_gpu(workspace) ? 256 : 1, 1}),
                   {plane, size, edges_from(plane.box, image), static_cast<int>(border.mode),
                    static_cast<float>(border.value), rows});
}

}  // namespace halotile
