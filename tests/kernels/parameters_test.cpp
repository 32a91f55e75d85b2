#include "engine/error.hpp"
#include "kernels/kernel_text.hpp"
#include "tests/kernels/harness.hpp"

namespace halotile {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

TEST(Parameters, NonsenseNamesTheStepAndTheKey) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"gaussian:sigma=-1", "gaussian: sigma"},
      {"gaussian:sigma=nan", "gaussian: sigma"},
      {"gaussian", "gaussian: sigma"},
      {"gaussian:sigma=2,sigmax=1", "gaussian: sigmax"},
      {"gaussian:sigma=1,sigma=2", "gaussian: sigma"},
      {"gaussian:sigma=1,sigma_y=200", "gaussian: sigma_y"},
      {"gaussian:sigma=1,order_x=0.5", "gaussian: order_x"},
      {"gaussian:sigma=1,5", "gaussian: sigma"},
      {"box:size=0", "box: size"},
      {"box:size=1026", "box: size"},
      {"median:size=4", "median: size"},
      {"sobel:axis=z", "sobel: axis"},
      {"laplace:size=3", "laplace: size"},
      {"dog:sigma=100", "dog: sigma2"},
      {"kernel", "kernel: file"},
      {"flatfield:flat=f,flat_frames=3", "flatfield: flat_frames"},
      {"blur", "'blur' is not a step"}};
  for (const auto& item : cases) {
    EXPECT_THAT(message_of<UsageError>([&] { Trial{{parse_step(item.first)}}.chain(); }),
                StartsWith(item.second));
  }
}

TEST(Parameters, AZeroSumCannotBeNormalised) {
  StepSpec step = kernel_of({3, 1}, {0.1, 0.2, -0.3});
  step.parameters["normalize"] = "true";
  EXPECT_THAT(message_of<UsageError>([&] { Trial{{step}}.chain(); }),
              StartsWith("kernel: normalize"));
}

TEST(Parameters, AFlatMustFitAndGivesNoIntegers) {
  const Image flat = image_of({3, 1}, {1, 1, 1});
  Trial trial{.steps = {parse_step("flatfield:flat=f")}, .images = {{"f", &flat}}};
  EXPECT_THAT(message_of<Error>([&] {
                trial.run(image_of({2, 1}, {1, 1}));
              }),
              HasSubstr("flatfield: flat: f is 3x1, but the input is 2x1"));
  trial.output = PixelType::int32;
  EXPECT_THAT(message_of<UsageError>([&] { trial.chain(); }), HasSubstr("int32"));
}

TEST(KernelText, ReadsWhatPeopleSave) {
  const Matrix clean{{3, 2}, {1, -0.5, 2e-3, 4, 5, 6}};
  for (const char* text :
       {"1 -0.5 0.002\n4 5 6", "\uFEFF1\t-0.5\t2e-3\r\n\r\n4\t5\t6\r\n",
        "# a comment\n1, -.5, 2E-3 # more\n4, 5, 6,\n", "1;-0,5;0,002\r4;5;6",
        "[[1, -0.5, 0.002],\n [4, 5, +6]]", "\"1\",\"-0,5\",\"0,002\"\n4,5,6\n"}) {
    EXPECT_EQ(parse_kernel_text(text), clean) << text;
  }
}

TEST(KernelText, NamesTheLineOfAFault) {
  for (const char* text : {"1 2\n3", "# x\n0,25,0,5,0,25", "1 2\n3 x", "1,2\n#DIV/0!,4",
                           "1,2,3\n1,,3", "1 2\n3 nan", "\n0,5, 0,5"}) {
    EXPECT_THAT(message_of<UsageError>([&] { parse_kernel_text(text); }), StartsWith("line 2"))
        << text;
  }
  EXPECT_THAT(message_of<UsageError>([] { parse_kernel_text("# nothing\n"); }),
              HasSubstr("no numbers"));
}

}  // namespace
}  // namespace halotile
