#include "tests/kernels/harness.hpp"

#include <cstring>

namespace halotile {
namespace {

void put(const PixelView& pixels, Index x, Index y, Index frame, double value) {
  if (pixels.type == PixelType::uint16) {
    *pixels.at<std::uint16_t>(x, y, frame) = static_cast<std::uint16_t>(value);
  } else {
    *pixels.at<float>(x, y, frame) = static_cast<float>(value);
  }
}

}  // namespace

Image image_of(Extent size, const std::vector<double>& values, PixelType type) {
  Image image{{type, on_frames(whole(size), {0, 1})}};
  for_each_pixel(whole(size), [&](Index x, Index y) {
    put(image.pixels.view(), x, y, 0, values.at(y * size.width + x));
  });
  return image;
}

Image noise(Dice& dice, Shape shape, PixelType type, bool gaps) {
  constexpr std::uint16_t mark = 7;
  const bool floats = type == PixelType::float32;
  Image image{{type, whole(shape)}, gaps && !floats ? std::optional(mark) : std::nullopt};
  const Box patch = dice.within(whole(shape));
  for_each_pixel(whole(shape), [&](Index x, Index y, Index frame) {
    const bool in_patch = patch.x.contains(x) && patch.y.contains(y) && x < patch.x.begin + 9;
    const double value =
        floats ? dice.between(-1'000'000, 1'000'000) / 64.0 : dice.between(8, 65535);
    const double gap = floats ? (x % 2 == 0 ? NAN : -INFINITY) : mark;
    put(image.pixels.view(), x, y, frame,
        gaps && (in_patch || dice.between(0, 999) == 0) ? gap : value);
  });
  return image;
}

StepSpec kernel_of(Extent size, std::vector<double> weights) {
  return {.name = "kernel", .weights = Matrix{size, std::move(weights)}};
}

StepSpec ones(Extent size) { return kernel_of(size, std::vector<double>(size.area(), 1)); }

StepSpec random_kernel(Dice& dice, Extent size, int least) {
  std::vector<double> weights(size.area());
  for (double& weight : weights) weight = (dice.between(100 * least, 99) + 0.5) / 100;
  return kernel_of(size, weights);
}

Devices devices_for(const DeviceOptions& options) {
  // Never destroyed, because a driver may be unloaded before static destructors run.
  static auto& open =
      *new std::map<std::tuple<std::string, Upload, std::optional<Blocking>>, Devices>;
  Devices& devices = open[{options.selection, options.upload, options.blocking}];
  if (devices.empty()) devices = open_devices(options);
  return devices;
}

Chain Trial::chain() const {
  return {
      steps, {border, output}, [&](const std::string& name) { return images.at(name)->source(); }};
}

PixelBuffer Trial::run(const Image& input) const {
  const Rect rect = region.value_or(whole(input.shape().extent()));
  PixelBuffer result(output, on_frames(whole(rect.extent()), {0, input.shape().frames}));
  const std::shared_ptr<Source> source = input.source();
  run_task(devices.empty() ? devices_for() : devices,
           {source, chain().bind(source->layout()).filter,
            std::make_shared<MemorySink>(result.view()), rect},
           {.tile = tile});
  return result;
}

std::vector<double> Trial::values(const Image& input) const {
  const PixelBuffer result = run(input);
  const Field field = exactly(result.view(), NAN).value;
  std::vector<double> all;
  for_each_pixel(field.rect(), [&](Index x, Index y) { all.push_back(field.at(x, y)); });
  return all;
}

testing::AssertionResult Trial::agrees_with_reference(const Image& input,
                                                      const PixelBuffer& result) const {
  const Rect rect = region.value_or(whole(input.shape().extent()));
  const PixelView view = result.view().shifted(rect.x.begin, rect.y.begin);
  for (Index frame = 0; frame < input.shape().frames; ++frame) {
    if (const auto wrong =
            chain().compare(*input.source(), {}, view.crop(on_frames(rect, {frame, frame + 1})))) {
      return testing::AssertionFailure()
             << "pixel " << wrong->x << "," << wrong->y << " of frame " << frame << " is "
             << wrong->found << ", not " << wrong->expected << " within " << wrong->tolerance;
    }
  }
  return testing::AssertionSuccess();
}

testing::AssertionResult same_bits(const PixelBuffer& all, const PixelBuffer& part, Index x,
                                   Index y) {
  const PixelView window = part.view().shifted(x, y);
  testing::AssertionResult result = testing::AssertionSuccess();
  for_each_row(window.box, [&](Index row, Index frame) {
    if (result && std::memcmp(window.row(row, frame), all.view().at(x, row, frame),
                              window.row_bytes()) != 0) {
      result = testing::AssertionFailure() << "row " << row << " of frame " << frame << " differs";
    }
  });
  return result;
}

}  // namespace halotile
