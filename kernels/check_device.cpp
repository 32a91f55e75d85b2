#include "engine/in_memory.hpp"
#include "kernels/chain.hpp"

namespace halotile {
namespace {

// Whole weights of both signs that are no product of a row and a column.
StepSpec dense_kernel(Index side) {
  Matrix weights{{side, side}};
  for (Index i = 0; i < side * side; ++i)
    weights.values.push_back(static_cast<double>(i * i % 11 - 4));
  return {.name = "kernel", .weights = weights};
}

}  // namespace

// A step checks its known answer before its first tile, so it is enough to give each one a tile.
void check_device(const std::shared_ptr<Device>& device) {
  const Box box = whole(Shape{48, 32, 1});
  const PixelBuffer pixels(PixelType::uint16, box);
  std::fill_n(pixels.view().row<std::uint16_t>(0, 0), box.volume() - 1, 1000);
  auto plain = std::make_shared<MemorySource>(pixels.view());
  const auto with_nodata = std::make_shared<MemorySource>(pixels.view(), 0);

  const auto run = [&](const std::shared_ptr<Source>& source, const std::vector<StepSpec>& steps,
                       PixelType type = PixelType::float32) {
    const Chain chain(steps, {.output = type}, [&](const std::string&) { return plain; });
    const PixelBuffer result(type, box);
    run_task({device},
             {.source = source,
              .filter = chain.bind(source->layout()).filter,
              .sink = std::make_shared<MemorySink>(result.view()),
              .region = box.rect()},
             {});
  };
  for (const char* step : {"copy", "gaussian:sigma=2", "sobel", "median:size=3", "median:size=5",
                           "median:size=7", "flatfield:flat=ones"}) {
    run(plain, {parse_step(step)});
  }
  run(plain, {dense_kernel(7), dense_kernel(40)});
  run(plain, {dense_kernel(3)}, PixelType::int32);
  run(with_nodata, {dense_kernel(3)}, PixelType::int32);
  run(with_nodata, {parse_step("gaussian:sigma=2"), parse_step("fill:size=3")}, PixelType::int32);
}

}  // namespace halotile
