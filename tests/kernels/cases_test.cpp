// Small inputs with known results, each of a kind that tiled filters get wrong.

#include <numeric>

#include "engine/error.hpp"
#include "tests/kernels/harness.hpp"

namespace halotile {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsNan;
using Values = std::vector<double>;

Values counting(Index count, double first) {
  Values values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

Values impulse(Extent size, Index x, Index y, double value, double elsewhere = 0) {
  Values values(size.area(), elsewhere);
  values[y * size.width + x] = value;
  return values;
}

TEST(Cases, NegativeResultsDoNotWrap) {
  for (const PixelType output : {PixelType::float32, PixelType::int32}) {
    const Trial trial{{kernel_of({3, 1}, {1, 0, -1})}, {BorderMode::nearest}, output};
    EXPECT_THAT(trial.values(image_of({6, 1}, {0, 0, 65535, 65535, 0, 0})),
                ElementsAre(0, 65535, 65535, -65535, -65535, 0));
  }
}

TEST(Cases, AnImpulseGivesTheKernel) {
  const Trial trial{.steps = {kernel_of({3, 3}, counting(9, 1))}, .region = Rect{{2, 5}, {2, 5}}};
  EXPECT_EQ(trial.values(image_of({7, 7}, impulse({7, 7}, 3, 3, 1))), counting(9, 1));
}

TEST(Cases, TheCentreOfAnEvenKernel) {
  const Trial trial{{kernel_of({4, 1}, {1, 2, 3, 4})}, {BorderMode::constant}};
  EXPECT_THAT(trial.values(image_of({5, 1}, {0, 0, 1, 0, 0})), ElementsAre(1, 2, 3, 4, 0));
}

TEST(Cases, WrapGoesAroundTheImageAndNotTheTile) {
  const Trial trial{.steps = {kernel_of({5, 1}, {1, -1, 0, 1, -1})},
                    .border = {BorderMode::wrap},
                    .tile = Extent{5, 1}};
  EXPECT_THAT(trial.values(image_of({9, 1}, counting(9, 1))),
              ElementsAre(2, -7, 2, 2, 2, 2, 2, -7, 2));
}

TEST(Cases, TheLastTileIsNarrowerThanTheHalo) {
  for (const Index width : {5, 1}) {
    const Trial trial{
        .steps = {ones({5, 1})}, .border = {BorderMode::constant}, .tile = Extent{width, 1}};
    EXPECT_EQ(trial.values(image_of({11, 1}, counting(11, 0))),
              (Values{3, 6, 10, 15, 20, 25, 30, 35, 40, 34, 27}));
  }
}

TEST(Cases, TheHaloIsLargerThanTheImage) {
  EXPECT_THAT(Trial{{ones({7, 7})}}.values(image_of({5, 2}, counting(10, 1))),
              ElementsAre(252, 266, 287, 308, 322, 217, 231, 252, 273, 287));
}

TEST(Cases, ABlurCrossesTheEdgesOfTiles) {
  const Values found = Trial{.steps = {ones({41, 41})}, .tile = Extent{64, 64}}.values(
      image_of({128, 128}, impulse({128, 128}, 63, 63, 1000)));
  Values expected;
  for_each_pixel(whole(Extent{128, 128}), [&](Index x, Index y) {
    expected.push_back(std::max(std::abs(x - 63), std::abs(y - 63)) <= 20 ? 1000 : 0);
  });
  EXPECT_EQ(found, expected);
}

TEST(Cases, AnFftDoesNotSpreadOneNanOverItsBlock) {
  Dice dice(1);
  const Values found = Trial{{random_kernel(dice, {63, 63})}}.values(
      image_of({256, 256}, impulse({256, 256}, 128, 128, NAN, 1), PixelType::float32));
  EXPECT_EQ(std::ranges::count_if(found, [](double v) { return std::isnan(v); }), 3969);
}

TEST(Cases, ASideBeyondTheLimitOfImages) {
  for (const Extent size : {Extent{70000, 4}, Extent{4, 70000}}) {
    const Trial trial{.steps = {ones({3, 3})}, .devices = devices_for({.upload = Upload::image})};
    EXPECT_EQ(std::ranges::count(trial.values(image_of(size, Values(size.area(), 100))), 900),
              size.area());
  }
}

TEST(Cases, MoreFramesInATileThanAGridTakes) {
  Dice dice(1);
  const Image input = noise(dice, {1, 1, 150'000}, PixelType::float32, false);
  EXPECT_TRUE(same_bits(input.pixels,
                        Trial{.steps = {parse_step("copy")}, .tile = Extent{1, 1}}.run(input)));
}

TEST(Cases, WeightsBeyondConstantMemory) {
  Dice dice(2);
  const StepSpec kernel = random_kernel(dice, {129, 129});
  const Trial trial{.steps = {kernel}, .region = Rect{{64, 193}, {64, 193}}};
  EXPECT_THAT(trial.values(image_of({257, 257}, impulse({257, 257}, 128, 128, 1))),
              testing::Pointwise(testing::DoubleNear(1e-5), kernel.weights->values));
}

TEST(Cases, TheLargestKernel) {
  Dice dice(3);
  const Image input = noise(dice, {40, 30, 1}, PixelType::uint16, false);
  const Trial trial{.steps = {random_kernel(dice, {1025, 1025})}, .region = Rect{{0, 3}, {28, 30}}};
  EXPECT_TRUE(trial.agrees_with_reference(input, trial.run(input)));
}

TEST(Nodata, NonNegativeWeightsAreRescaled) {
  Image input = image_of({5, 1}, {10, 0, 30, 40, 50});
  input.nodata = 0;
  for (const PixelType output : {PixelType::float32, PixelType::int32}) {
    const Trial trial{{ones({3, 1})}, {BorderMode::nearest}, output};
    EXPECT_THAT(trial.values(input), ElementsAre(30, IsNan(), 105, 120, 140));
  }
}

TEST(Nodata, ANegativeWeightSpreadsItButAZeroDoesNot) {
  const Image input = image_of({7, 1}, {1, 2, 3, NAN, 5, 6, 7}, PixelType::float32);
  const Trial trial{{kernel_of({5, 1}, {1, 0, 0, 0, -1})}, {BorderMode::nearest}};
  EXPECT_THAT(trial.values(input), ElementsAre(2, IsNan(), 4, IsNan(), 4, IsNan(), 2));
}

TEST(Nodata, AConstantBorderIsValidEvenIfItEqualsNodata) {
  Image input = image_of({2, 1}, {6, 9});
  input.nodata = 0;
  EXPECT_THAT((Trial{{ones({3, 1})}, {BorderMode::constant, 0}}.values(input)),
              ElementsAre(15, 15));
}

TEST(Nodata, AWindowWithoutItKeepsItsBits) {
  Dice dice(4);
  Image input = noise(dice, {90, 60, 1}, PixelType::uint16, false);
  *input.pixels.view().at<std::uint16_t>(0, 0, 0) = 7;
  for (const char* step : {"gaussian:sigma=1.5", "sobel", "median:size=3", "box:size=4"}) {
    Trial trial{{parse_step(step)}};
    input.nodata = 7;
    const PixelBuffer with = trial.run(input);
    input.nodata.reset();
    trial.region = Rect{{10, 90}, {0, 60}};
    EXPECT_TRUE(same_bits(with, trial.run(input), 10, 0)) << step;
  }
}

TEST(Int32, RoundsTiesToEven) {
  const Trial trial{.steps = {parse_step("copy")}, .output = PixelType::int32};
  EXPECT_THAT(trial.values(image_of({5, 1}, {0.5, 1.5, -2.5, 2.51, NAN}, PixelType::float32)),
              ElementsAre(0, 2, -2, 3, IsNan()));
}

TEST(Int32, IsExactBeyondFloat32) {
  const Trial trial{{kernel_of({2, 1}, {30001, 1})}, {BorderMode::nearest}, PixelType::int32};
  EXPECT_THAT(trial.values(image_of({2, 1}, {2, 65535})),
              ElementsAre(65535.0 * 30001 + 2, 65535.0 * 30002));
}

TEST(Int32, AnOverflowNamesItsPixel) {
  const Image input = image_of({200, 3}, impulse({200, 3}, 150, 2, 65535));
  for (const double weight : {40000.0, 40000.5}) {
    const Trial trial{
        .steps = {kernel_of({1, 1}, {weight})}, .output = PixelType::int32, .tile = Extent{64, 2}};
    EXPECT_THAT(message_of<Error>([&] { trial.run(input); }), HasSubstr("pixel 150,2"));
  }
}

TEST(KnownAnswers, CatchAProgramThatComputesWrongly) {
  for (const char* step : {"gaussian:sigma=2", "laplace", "box:size=300"}) {
    const auto spoil = [](std::string& text) {
      text.insert(0, "#undef fma\n#define fma(a, b, c) ((a) * (b) - (c))\n");
    };
    const Trial trial{.steps = {parse_step(step)}, .devices = open_devices({.edit_source = spoil})};
    EXPECT_THAT(message_of<DeviceError>([&] {
                  trial.run(image_of({4, 1}, {1, 2, 3, 4}));
                }),
                testing::AllOf(HasSubstr("wrong known answer"), HasSubstr("--devices")));
  }
}

TEST(KnownAnswers, AProgramThatDoesNotBuildGivesItsLog) {
  const auto spoil = [](std::string& text) { text += "\n#error deliberately broken\n"; };
  const Trial trial{.steps = {parse_step("copy")}, .devices = open_devices({.edit_source = spoil})};
  EXPECT_THAT(message_of<DeviceError>([&] {
                trial.run(image_of({1, 1}, {1}));
              }),
              HasSubstr("deliberately broken"));
}

}  // namespace
}  // namespace halotile
