// Seeded chains on seeded images: each agrees with the reference, and no way to run it changes a
// bit.

#include <fmt/format.h>

#include "engine/device.hpp"
#include "tests/kernels/harness.hpp"

namespace halotile {
namespace {

template <typename T>
T pick(Dice& dice, std::initializer_list<T> choices) {
  return choices.begin()[dice.between(0, std::ssize(choices) - 1)];
}

// A GPU builds a program for each width of a dense kernel, so the widths are few.
StepSpec draw_step(Dice& dice, bool with_fft) {
  switch (dice.between(0, with_fft ? 4 : 3)) {
    case 0:
      return random_kernel(dice,
                           pick<Extent>(dice, {{3, 3}, {4, 1}, {4, 9}, {4, 30}, {11, 2}, {11, 11}}),
                           -static_cast<int>(dice.between(0, 1)));
    case 1:
      return parse_step(pick(dice, {"gaussian:sigma=2", "gaussian:sigma_x=0,sigma_y=9",
                                    "box:size=14", "gaussian:sigma=1.9,order_x=1", "box:size=60"}));
    case 2:
      return parse_step(pick(dice, {"sobel", "sobel:axis=y", "laplace", "log:sigma=2",
                                    "dog:sigma=1.2", "unsharp:sigma=2,amount=0.7"}));
    case 3:
      return parse_step(pick(dice, {"copy", "median:size=3", "median:size=5", "fill:size=3",
                                    "flatfield:flat=flat", "flatfield:flat=flat,dark=dark"}));
    default:
      return random_kernel(dice, pick<Extent>(dice, {{24, 24}, {40, 12}}),
                           -static_cast<int>(dice.between(0, 1)));
  }
}

struct Drawn {
  Drawn(unsigned seed, bool with_fft, Index largest_side, Extent more = {})
      : dice(seed),
        shape{more.width + dice.size(largest_side), more.height + dice.size(largest_side),
              dice.size(3)},
        input(noise(dice, shape, pick(dice, {PixelType::uint16, PixelType::float32}),
                    dice.between(0, 1) == 1)),
        flat(
            noise(dice, {shape.width, shape.height, dice.between(1, 2)}, PixelType::uint16, false)),
        dark(noise(dice, {shape.width, 1, 1}, PixelType::float32, false)) {
    trial.images = {{"flat", &flat}, {"dark", &dark}};
    trial.border = dice.border();
    trial.border.value = pick(dice, {0.0, 7.0, -2.5});
    for (Index i = dice.between(1, 3); i > 0; --i) trial.steps.push_back(draw_step(dice, with_fft));
  }

  std::string text() const {
    std::string all = fmt::format("{}x{}x{} border {}", shape.width, shape.height, shape.frames,
                                  static_cast<int>(trial.border.mode));
    for (const StepSpec& step : trial.steps) all += " " + step.name;
    return all;
  }

  // Runs a region in tiles on these devices, and compares it with the whole result.
  testing::AssertionResult keeps_bits(const PixelBuffer& all, const Devices& devices) {
    Trial other = trial;
    const Rect region =
        dice.between(0, 1) == 0 ? whole(shape.extent()) : dice.within(whole(shape)).rect();
    other.region = region;
    other.tile = {std::max(dice.size(shape.width), region.x.size() / 5),
                  std::max(dice.size(shape.height), region.y.size() / 5)};
    other.devices = devices;
    return same_bits(all, other.run(input), region.x.begin, region.y.begin);
  }

  Dice dice;
  Shape shape;
  Image input;
  Image flat;
  Image dark;
  Trial trial;
};

TEST(Chains, AgreeWithTheReferenceAndKeepTheirBits) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Drawn drawn(seed, true, 300);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, drawn.text()));
    drawn.trial.tile = drawn.shape.extent();
    const PixelBuffer all = drawn.trial.run(drawn.input);
    ASSERT_TRUE(drawn.trial.agrees_with_reference(drawn.input, all));
    const DeviceOptions options = pick<DeviceOptions>(
        drawn.dice,
        {{}, {"auto", Upload::image}, {"auto", Upload::buffer}, {"0,0"}, {"0,0,0", Upload::image}});
    ASSERT_TRUE(drawn.keeps_bits(all, devices_for(options)));
  }
}

// A CPU takes a wide tile strip by strip.
TEST(Chains, KeepTheirBitsInWideTiles) {
  for (unsigned seed = 500; seed < 520; ++seed) {
    Drawn drawn(seed, false, 8, {2500, 100});
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, drawn.text()));
    drawn.trial.tile = drawn.shape.extent();
    const PixelBuffer all = drawn.trial.run(drawn.input);
    drawn.trial.tile = {250, 200};
    ASSERT_TRUE(same_bits(all, drawn.trial.run(drawn.input)));
  }
}

// A machine with a GPU compares it with its CPU. One without runs the GPU's programs on the CPU.
TEST(Chains, HaveTheSameBitsOnBothKindsOfDevice) {
  const bool has_gpu = !devices_for().front()->limits().is_host;
  for (unsigned seed = 1000; seed < 1060; ++seed) {
    Drawn drawn(seed, true, 400);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, drawn.text()));
    drawn.trial.devices = devices_for({"cpu"});
    const PixelBuffer all = drawn.trial.run(drawn.input);
    if (has_gpu && drawn.trial.chain().bind(drawn.input.source()->layout()).uses_fft()) continue;
    ASSERT_TRUE(
        drawn.keeps_bits(all, devices_for({.upload = Upload::image, .blocking = Blocking::gpu})));
  }
}

TEST(Chains, EqualTheirStepsRunOneByOne) {
  for (unsigned seed = 2000; seed < 2060; ++seed) {
    Drawn drawn(seed, false, 100);
    SCOPED_TRACE(fmt::format("seed {}: {}", seed, drawn.text()));
    Image current = drawn.input;
    Trial single = drawn.trial;
    for (const StepSpec& step : drawn.trial.steps) {
      single.steps = {step};
      current = {single.run(current)};
    }
    ASSERT_TRUE(same_bits(drawn.trial.run(drawn.input), current.pixels));
  }
}

TEST(Chains, WholeWeightsGiveExactIntegers) {
  for (unsigned seed = 3000; seed < 3040; ++seed) {
    Dice dice(seed);
    const Image input = noise(dice, {dice.size(200), dice.size(100), 1}, PixelType::uint16,
                              dice.between(0, 1) == 1);
    StepSpec kernel = random_kernel(dice, pick<Extent>(dice, {{3, 3}, {4, 9}, {21, 21}}),
                                    -static_cast<int>(dice.between(0, 1)));
    for (double& weight : kernel.weights->values) weight = std::round(60 * weight);
    const Trial trial{{kernel}, dice.border(), PixelType::int32, Extent{dice.between(20, 99), 17}};
    ASSERT_TRUE(trial.agrees_with_reference(input, trial.run(input))) << "seed " << seed;
  }
}

// Small enough for a simulator, which checks every access of both kinds of program.
TEST(Simulated, EveryProgramOnBothKindsOfDevice) {
  Dice dice(5);
  const std::vector<StepSpec> steps{
      random_kernel(dice, {3, 3}),      random_kernel(dice, {4, 9}),
      random_kernel(dice, {40, 12}),    parse_step("gaussian:sigma=2"),
      parse_step("box:size=60"),        parse_step("sobel"),
      parse_step("median:size=3"),      parse_step("fill:size=3"),
      parse_step("flatfield:flat=flat")};
  const Image flat = noise(dice, {37, 11, 1}, PixelType::uint16, false);
  for (const Blocking blocking : {Blocking::cpu, Blocking::gpu}) {
    // The last device is the simulator, or else the CPU.
    const Devices devices = devices_for({std::to_string(list_devices().back().index),
                                         blocking == Blocking::gpu ? Upload::image : Upload::buffer,
                                         {},
                                         blocking});
    for (const bool gaps : {false, true}) {
      const Image input = noise(dice, flat.shape(), PixelType::uint16, gaps);
      std::vector<Trial> trials{{.steps = {ones({3, 3})}, .output = PixelType::int32},
                                {.steps = {steps[6], steps[0]}, .output = PixelType::int32}};
      for (const StepSpec& step : steps)
        trials.push_back({.steps = {step}, .images = {{"flat", &flat}}});
      for (Trial& trial : trials) {
        trial.devices = devices;
        EXPECT_TRUE(trial.agrees_with_reference(input, trial.run(input))) << trial.steps[0].name;
      }
    }
  }
}

}  // namespace
}  // namespace halotile
