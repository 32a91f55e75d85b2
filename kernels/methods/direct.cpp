#include <fmt/core.h>

#include "cl_source.hpp"
#include "kernels/launch.hpp"
#include "kernels/methods/method.hpp"

namespace halotile {
namespace {

template <typename Number>
class Direct final : public Method {
 public:
  explicit Direct(const Weights& weights)
      : taps_(weights.size()),
        halo_(weights.halo()),
        table_(std::make_shared<std::vector<Number>>(
            weights.table<Number>({round_up(taps_.width, 4), std::max<Index>(taps_.height, 3)}))) {}

  void run(Workspace& workspace, const Plane& input, const Plane& output, Extent) const override {
    const Rect rect = output.box.rect();
    const auto launch = [&](const std::string& defines, const Launch& groups, const auto&... more) {
      const std::string all =
          fmt::format("#define INTEGER {:d}\n{}", std::is_integral_v<Number>, defines);
      workspace.launch(program_for(workspace, cl_source::direct, input, 1, all), "direct", groups,
                       {input.crop(expand(rect, halo_)), output, rect.extent(),
                        workspace.shared_copy(table_), taps_, more...});
    };
    if (!is_gpu(workspace)) {
      constexpr Extent block{576, 64};
      return launch(fmt::format("#define COLUMNS {}\n#define ROWS {}\n#define LARGEST_SIDE {}\n",
                                block.width, block.height, largest_direct_side),
                    blocks_of(output, block));
    }
    const Index rows = local_bytes(8) <= workspace.device().local_bytes ? 8 : 4;
    const bool unrolled = taps_.width == taps_.height && taps_.height <= 7;
    launch(fmt::format("#define WIDTH {}\n#define HEIGHT {}\n#define ROWS {}\n", taps_.width,
                       unrolled ? taps_.height : 0, rows),
           blocks_of(output, {128, 4 * rows}, {32, 4}), Argument::Local{local_bytes(rows)});
  }

 private:
  // Of a GPU's group whose items take `rows` rows each.
  Index local_bytes(Index rows) const {
    return 16 * (31 + (taps_.width + 6) / 4) * (4 * rows + taps_.height - 1);
  }

  Extent taps_;
  Halo halo_;
  std::shared_ptr<const std::vector<Number>> table_;
};

}  // namespace

std::unique_ptr<Method> direct_method(const Weights& weights, PixelType sums) {
  if (sums == PixelType::int32) return std::make_unique<Direct<int>>(weights);
  return std::make_unique<Direct<float>>(weights);
}

}  // namespace halotile
