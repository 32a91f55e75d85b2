#include <fmt/core.h>

#include <bit>
#include <numbers>

#include "cl_source.hpp"
#include "engine/filter.hpp"
#include "kernels/launch.hpp"
#include "kernels/methods/method.hpp"

namespace halotile {
namespace {

constexpr Index smallest_size = 64;
constexpr Index largest_size = 2048;
constexpr Index point_bytes = 8;
// A bound on the pairs that are under way at once.
constexpr Index gpu_batch_bytes = Index{512} << 20;

int log2_of(Index power_of_two) { return std::countr_zero(static_cast<std::size_t>(power_of_two)); }

// Real and imaginary parts by turns. Those of a span start at that index: one row for each of the
// runs that the span is split into.
const std::shared_ptr<const std::vector<float>>& twiddles() {
  static const std::shared_ptr<const std::vector<float>> table = [] {
    auto factors = std::make_shared<std::vector<float>>(4 * largest_size);
    for (Index span = smallest_size; span <= largest_size; span *= 2) {
      const Index stride = span >> (log2_of(span) % 3 == 0 ? 3 : log2_of(span) % 3);
      for (Index i = 0; i < span; ++i) {
        const Index turns = i / stride * (i % stride);
        const double angle =
            -2 * std::numbers::pi * static_cast<double>(turns) / static_cast<double>(span);
        (*factors)[2 * (span + i)] = static_cast<float>(std::cos(angle));
        (*factors)[2 * (span + i) + 1] = static_cast<float>(std::sin(angle));
      }
    }
    return factors;
  }();
  return table;
}

// The size of the transforms, and of the results that each block gives.
struct Blocks {
  Extent size;
  Extent valid;

  Extent pair() const { return {2 * valid.width, valid.height}; }
  Index pair_bytes() const { return size.area() * point_bytes; }
};

// Fitted to a CPU, since on a GPU it hardly varies. Short lines have overheads, large blocks fall
// out of one cache after another, and high blocks make for large tiles.
double point_cost(Extent size) {
  const int doublings = std::max(log2_of(size.area()) - 16, 0);
  const auto width = static_cast<double>(size.width);
  const auto height = static_cast<double>(size.height);
  return (1 + 16 / width + 16 / height) * (1 + 0.12 * doublings) * (doublings > 3 ? 1.6 : 1) *
         (1 + height / 4096);
}

// The blocks that take least time over a whole image. They depend on no device, tile or region.
Blocks choose_blocks(Extent taps, Extent image) {
  Blocks best;
  double least_cost = INFINITY;
  for (Index width = smallest_size; width <= largest_size; width *= 2) {
    for (Index height = smallest_size; height <= largest_size; height *= 2) {
      const Blocks blocks{
          {width, height},
          {round_down(width - taps.width + 1, 16), round_down(height - taps.height + 1, 16)}};
      if (blocks.valid.width <= 0 || blocks.valid.height <= 0) continue;
      const Index pairs =
          ceil_div(image.width, blocks.pair().width) * ceil_div(image.height, blocks.pair().height);
      // The kernel's spectrum takes as long as one pair.
      const double cost =
          static_cast<double>((pairs + 1) * width * height) * point_cost(blocks.size);
      if (cost < least_cost) {
        least_cost = cost;
        best = blocks;
      }
    }
  }
  return best;
}

using Quad = std::array<Index, 4>;

// Pairs of blocks to take through the passes of fft.cl, which explains the members. Without a
// height in its grid, the input is the kernel, and the passes record its spectrum.
struct Batch {
  Blocks blocks;
  Plane input;
  Plane output;
  Extent skipped;
  Quad grid;
  Index pairs;
  Quad filled;
  float scale;
  Memory spectrum;

  ProgramSource program(const Workspace& workspace, std::string_view passes,
                        Index points = 0) const {
    ProgramSource source =
        program_for(workspace, cl_source::fft, input, 1,
                    fmt::format("#define SIZE_X {}\n#define SIZE_Y {}\n#define POINTS {}\n",
                                blocks.size.width, blocks.size.height, points));
    source.texts.push_back(passes);
    return source;
  }
};

// The floats that a CPU's item works in: one row of vectors, and the padded strips.
Index work_floats(Extent size) { return 2 * size.width * (16 + size.height + 1); }

void run_on_cpu(Workspace& workspace, const Batch& batch) {
  const DeviceTraits& device = workspace.device();
  const Index floats = work_floats(batch.blocks.size);
  const Index items = std::clamp<Index>(cpu_scratch_limit / (4 * floats), 1,
                                        std::min(batch.pairs, device.compute_units));
  const Scratch work = workspace.borrow(PixelType::float32, whole(Shape{floats, items, 1}));
  workspace.launch(
      batch.program(workspace, cl_source::fft_cpu), "correlate", {{items, 1, 1}},
      {batch.input, batch.output, batch.output.box.rect().extent(), batch.skipped,
       work.plane.memory, floats / 2 / device.vector_lanes, workspace.shared_copy(twiddles()),
       batch.spectrum, batch.grid, batch.pairs, batch.filled, batch.scale});
}

void run_on_gpu(Workspace& workspace, const Batch& batch) {
  const Extent size = batch.blocks.size;
  // Small groups wait least at their barriers, but rows of fewer than 4 points waste the memory
  // bus.
  const Index points = std::clamp<Index>(4 * size.height, 2048, 4096);
  const Index at_once =
      std::clamp<Index>(gpu_batch_bytes / batch.blocks.pair_bytes(), 1, batch.pairs);
  const Scratch scratch =
      workspace.borrow(PixelType::float32, whole(Shape{2 * size.area(), at_once, 1}));
  const ProgramSource program = batch.program(workspace, cl_source::fft_gpu, points);
  const Memory work = scratch.plane.memory;
  const Memory factors = workspace.shared_copy(twiddles());
  const Index rows = batch.grid[1];
  for (Index first = 0; first < batch.pairs; first += at_once) {
    const auto groups_for = [&](Index height) {
      return Launch{
          {ceil_div(height * size.width, points), 1, std::min(at_once, batch.pairs - first)},
          {points / 16, 1}};
    };
    workspace.launch(program, "rows_forward", groups_for(size.height),
                     {batch.input, work, factors, batch.grid, first, batch.filled, batch.scale});
    workspace.launch(program, "columns", groups_for(size.height),
                     {work, factors, batch.spectrum, rows});
    if (rows == 0) return;
    workspace.launch(program, "rows_inverse", groups_for(rows),
                     {batch.output, work, factors, batch.grid, first,
                      batch.output.box.rect().extent(), batch.skipped});
  }
}

class Fft final : public Method {
 public:
  explicit Fft(const Weights& weights)
      : taps_(weights.size()),
        halo_(weights.halo()),
        table_(std::make_shared<std::vector<float>>(weights.table<float>(taps_))) {}

  Needs needs(Extent image) const override {
    const Blocks blocks = choose_blocks(taps_, image);
    return {.block = blocks.pair(),
            .scratch_bytes = 4 * work_floats(blocks.size),
            .shared_bytes = blocks.pair_bytes()};
  }

  void run(Workspace& workspace, const Plane& input, const Plane& output,
           Extent image) const override {
    const Blocks blocks = choose_blocks(taps_, image);
    const auto run_passes = is_gpu(workspace) ? run_on_gpu : run_on_cpu;
    const Memory spectrum = workspace.shared_buffer(
        table_, blocks.size.width * 2 * largest_size + blocks.size.height, blocks.pair_bytes(),
        [&](Memory memory) {
          const Scratch kernel = workspace.upload(
              dense_view(table_->data(), PixelType::float32, on_frames(whole(taps_), {0, 1})));
          // A CPU's program reads the kernel as floats, whatever it has been built for.
          Plane as_input = kernel.plane;
          if (!is_gpu(workspace)) as_input.type = input.type;
          run_passes(workspace, {blocks,
                                 as_input,
                                 output,
                                 {},
                                 {0, 0, 1, 1},
                                 1,
                                 {taps_.width, 0, taps_.height, 0},
                                 1,
                                 memory});
        });
    const Rect rect = output.box.rect();
    const Rect aligned = align_outward(rect, blocks.pair());
    const auto [width, height] = blocks.valid;
    const Quad grid{width, height, aligned.x.size() / (2 * width), aligned.y.size() / height};
    const Index filled_width = width + taps_.width - 1;
    run_passes(workspace,
               {.blocks = blocks,
                .input = input.crop(expand(aligned, halo_)),
                .output = output,
                .skipped = {rect.x.begin - aligned.x.begin, rect.y.begin - aligned.y.begin},
                .grid = grid,
                .pairs = grid[2] * grid[3] * output.box.frames.size(),
                .filled = {filled_width, filled_width, height + taps_.height - 1, 0},
                .scale = 1 / static_cast<float>(blocks.size.area()),
                .spectrum = spectrum});
  }

 private:
  Extent taps_;
  Halo halo_;
  std::shared_ptr<std::vector<float>> table_;
};

}  // namespace

std::unique_ptr<Method> fft_method(const Weights& weights) {
  return std::make_unique<Fft>(weights);
}

}  // namespace halotile
