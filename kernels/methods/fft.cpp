#include <fmt/core.h>

#include <bit>
#include <numbers>

#include "cl_source.hpp"
#include "kernels/launch.hpp"
#include "kernels/methods/method.hpp"

namespace halotile {
namespace {

constexpr Index smallest_size = 32;
constexpr Index largest_size = 2048;
constexpr Index point_bytes = 8;
// The pairs of one batch stay in a CPU's or a GPU's last cache between the three passes.
constexpr Index cpu_batch_bytes = Index{4} << 20;
constexpr Index gpu_batch_bytes = Index{32} << 20;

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
      // Long lines fall out of the first cache. The kernel's spectrum takes as long as one pair.
      const auto line_cost = [](Index size) {
        return log2_of(size) + 3 + 1.5 * std::max(log2_of(size) - 8, 0);
      };
      const double cost = static_cast<double>((pairs + 1) * width * height) *
                          (line_cost(width) + line_cost(height));
      if (cost < least_cost) {
        least_cost = cost;
        best = blocks;
      }
    }
  }
  return best;
}

// The three kernels of fft.cl, for one size of block on one device.
class Passes {
 public:
  Passes(Workspace& workspace, const Blocks& blocks)
      : workspace_(workspace), size_(blocks.size), twiddles_(workspace.shared_copy(twiddles())) {
    if (is_gpu(workspace)) {
      const Index points = std::min<Index>(4096, size_.area());
      defines_ = fmt::format("#define SIZE_X {}\n#define SIZE_Y {}\n#define POINTS {}\n",
                             size_.width, size_.height, points);
      lines_ = {points / size_.height, points / size_.width};
      items_ = points / 16;
    } else {
      defines_ = fmt::format("#define LARGEST_SIZE {}\n", largest_size);
      lines_ = {workspace.device().vector_lanes, workspace.device().vector_lanes};
    }
  }

  using Quad = std::array<Index, 4>;

  void rows_forward(const Plane& input, Memory work, const Quad& grid, Interval pairs,
                    const Quad& filled, float scale) const {
    launch("rows_forward", input, size_.height / lines_.height, pairs.size(),
           {input, work, size_, twiddles_, grid, pairs.begin, filled, scale});
  }

  // `input` only names the program, so that all three passes come from one build.
  void columns(const Plane& input, Memory work, Index pairs, Memory spectrum, Index rows) const {
    launch("columns", input, size_.width / lines_.width, pairs,
           {work, size_, twiddles_, spectrum, rows});
  }

  void rows_inverse(const Plane& input, const Plane& output, Memory work, const Quad& grid,
                    Interval pairs, Extent skipped) const {
    launch(
        "rows_inverse", input, ceil_div(grid[1], lines_.height), pairs.size(),
        {output, work, size_, twiddles_, grid, pairs.begin, output.box.rect().extent(), skipped});
  }

 private:
  void launch(const char* kernel, const Plane& input, Index groups, Index pairs,
              std::initializer_list<Argument> arguments) const {
    workspace_.launch(program_for(workspace_, cl_source::fft, input, 1, defines_), kernel,
                      {{groups, 1, pairs}, {items_, 1}}, arguments);
  }

  Workspace& workspace_;
  Extent size_;
  Memory twiddles_;
  std::string defines_;
  Extent lines_;  // the columns and the rows that a group transforms
  Index items_ = 1;
};

class Fft final : public Method {
 public:
  explicit Fft(const Weights& weights)
      : taps_(weights.size()),
        halo_(weights.halo()),
        table_(std::make_shared<std::vector<float>>(weights.table<float>(taps_))) {}

  Needs needs(Extent image) const override {
    const Blocks blocks = choose_blocks(taps_, image);
    return {.block = blocks.pair(),
            .scratch_bytes = std::max(cpu_batch_bytes, blocks.pair_bytes()),
            .shared_bytes = blocks.pair_bytes()};
  }

  void run(Workspace& workspace, const Plane& input, const Plane& output,
           Extent image) const override {
    const Blocks blocks = choose_blocks(taps_, image);
    const Passes passes(workspace, blocks);
    const Rect rect = output.box.rect();
    const Rect aligned = align_outward(rect, blocks.pair());
    const auto [width, height] = blocks.valid;
    const Passes::Quad grid{width, height, aligned.x.size() / (2 * width),
                            aligned.y.size() / height};
    const Index pairs = grid[2] * grid[3] * output.box.frames.size();
    const Index batch_bytes = is_gpu(workspace) ? gpu_batch_bytes : cpu_batch_bytes;
    const Index batch = std::clamp<Index>(batch_bytes / blocks.pair_bytes(), 1, pairs);
    const Scratch work =
        workspace.borrow(PixelType::float32, whole(Shape{2 * blocks.size.area(), batch, 1}));

    const Memory spectrum = workspace.shared_buffer(
        table_, blocks.size.width * 2 * largest_size + blocks.size.height, blocks.pair_bytes(),
        [&](Memory memory) { transform_kernel(workspace, passes, work.plane.memory, memory); });
    const Index filled_width = width + taps_.width - 1;
    const Passes::Quad filled{filled_width, filled_width, height + taps_.height - 1, 0};
    for (Index first = 0; first < pairs; first += batch) {
      const Interval some{first, std::min(first + batch, pairs)};
      passes.rows_forward(input.crop(expand(aligned, halo_)), work.plane.memory, grid, some, filled,
                          1 / static_cast<float>(blocks.size.area()));
      passes.columns(input, work.plane.memory, some.size(), spectrum, height);
      passes.rows_inverse(input, output, work.plane.memory, grid, some,
                          {rect.x.begin - aligned.x.begin, rect.y.begin - aligned.y.begin});
    }
  }

 private:
  void transform_kernel(Workspace& workspace, const Passes& passes, Memory work,
                        Memory spectrum) const {
    const Scratch kernel = workspace.upload(
        dense_view(table_->data(), PixelType::float32, on_frames(whole(taps_), {0, 1})));
    passes.rows_forward(kernel.plane, work, {0, 0, 1, 1}, {0, 1}, {taps_.width, 0, taps_.height, 0},
                        1);
    passes.columns(kernel.plane, work, 1, spectrum, 0);
  }

  Extent taps_;
  Halo halo_;
  std::shared_ptr<std::vector<float>> table_;
};

}  // namespace

std::unique_ptr<Method> fft_method(const Weights& weights) {
  return std::make_unique<Fft>(weights);
}

}  // namespace halotile
