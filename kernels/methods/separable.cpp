#include <fmt/core.h>

#include "cl_source.hpp"
#include "kernels/launch.hpp"
#include "kernels/methods/method.hpp"

namespace halotile {
namespace {

// A GPU takes the taps after the first in chunks of 8, and has a program for each count up to this.
constexpr Index most_unrolled_chunks = 4;

Index chunks_of(Index taps) { return ceil_div(taps - 1, 8); }

std::shared_ptr<const std::vector<float>> padded_table(const std::vector<double>& weights) {
  std::vector<float> table(1 + 8 * std::max(chunks_of(std::ssize(weights)), most_unrolled_chunks));
  std::ranges::transform(weights, table.begin(), to_weight);
  return std::make_shared<std::vector<float>>(std::move(table));
}

// How work groups share out a plane.
struct Blocks {
  Extent size;  // the columns that a group filters downwards, and its rows
  Index strip;  // the columns of results that those give
  Index unrolled_chunks = 0;
  Index items = 1;
};

Blocks cpu_blocks(Extent taps) {
  constexpr Extent size{1248, 64};
  return {size, round_down(size.width - taps.width + 1, 48)};
}

Blocks gpu_blocks(Extent taps) {
  const Index chunks = std::max<Index>(chunks_of(std::max(taps.width, taps.height)), 1);
  const Index unrolled = chunks <= most_unrolled_chunks ? chunks : 0;
  const Index halo = 8 * std::max(unrolled, chunks_of(taps.width));
  const Extent size = halo <= 16 ? Extent{256, 32} : Extent{512, 16};
  return {size, size.width - halo, unrolled, 256};
}

class Separable final : public Method {
 public:
  Separable(const Factors& factors, Halo halo)
      : taps_{std::ssize(factors.across), std::ssize(factors.down)},
        halo_(halo),
        across_(padded_table(factors.across)),
        down_(padded_table(factors.down)) {}

  void run(Workspace& workspace, const Plane& input, const Plane& output, Extent) const override {
    const Rect rect = output.box.rect();
    const Blocks blocks = is_gpu(workspace) ? gpu_blocks(taps_) : cpu_blocks(taps_);
    const std::string defines =
        fmt::format("#define COLUMNS {}\n#define ROWS {}\n#define CHUNKS {}\n", blocks.size.width,
                    blocks.size.height, blocks.unrolled_chunks);
    workspace.launch(
        program_for(workspace, cl_source::separable, input, 1, defines), "separable",
        blocks_of(output, {blocks.strip, blocks.size.height}, {blocks.items, 1}),
        {input.crop(expand(rect, halo_)), output, rect.extent(), workspace.shared_copy(across_),
         workspace.shared_copy(down_), taps_, blocks.strip});
  }

 private:
  Extent taps_;
  Halo halo_;
  std::shared_ptr<const std::vector<float>> across_;
  std::shared_ptr<const std::vector<float>> down_;
};

}  // namespace

std::unique_ptr<Method> separable_method(const Factors& factors, Halo halo) {
  return std::make_unique<Separable>(factors, halo);
}

}  // namespace halotile
