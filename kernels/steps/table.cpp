#include <fmt/format.h>

#include "kernels/steps/steps.hpp"

// Each step's name, parameters and meaning. NAME is made by the function `NAME_step`, and its keys
// are the words that stand before a '='.
// clang-format off
#define HALOTILE_STEPS(STEP)                                                                       \
  STEP(copy, "", "the input, converted")                                                           \
  STEP(kernel, "file=K[,correlate=true][,normalize=true|false]",                                   \
       "convolve with a text matrix or an image")                                                  \
  STEP(gaussian, "sigma=S[,sigma_x=][,sigma_y=][,order_x=][,order_y=][,truncate=4]",               \
       "Gaussian blur, or a derivative of it")                                                     \
  STEP(box, "size=N", "the mean of a square")                                                      \
  STEP(sobel, "[axis=x|y]", "the gradient along an axis, or its magnitude")                        \
  STEP(laplace, "", "the sum of both second differences")                                          \
  STEP(log, "sigma=S", "Laplacian of Gaussian")                                                    \
  STEP(dog, "sigma=S[,sigma2=1.6S]", "difference of Gaussians")                                    \
  STEP(unsharp, "sigma=S[,amount=1]", "sharpen: x + amount * (x - gaussian)")                      \
  STEP(median, "size=3|5|7", "the median of a square")                                             \
  STEP(flatfield, "flat=F[,dark=D][,flat_frames=][,dark_frames=][,rows=mean]",                     \
       "(x - dark) / (flat - dark)")                                                               \
  STEP(fill, "size=3|5|7", "replace nodata by the median of its valid neighbours")
// clang-format on

namespace halotile {

#define HALOTILE_DECLARE(name, parameters, meaning) StepPointer name##_step(Parameters&);
HALOTILE_STEPS(HALOTILE_DECLARE)

namespace {

struct Entry {
  StepHelp help;
  StepPointer (*make)(Parameters&);
};

#define HALOTILE_ENTRY(name, parameters, meaning) Entry{{#name, parameters, meaning}, name##_step},
constexpr std::array table{HALOTILE_STEPS(HALOTILE_ENTRY)};

}  // namespace

std::vector<std::string> StepHelp::keys() const {
  std::vector<std::string> all;
  for (auto end = parameters.find('='); end < parameters.size();
       end = parameters.find('=', end + 1)) {
    const std::size_t begin = parameters.find_last_of(",[", end) + 1;
    all.emplace_back(parameters.substr(begin, end - begin));
  }
  return all;
}

StepPointer make_step(Parameters& parameters) {
  const StepSpec& spec = parameters.spec();
  const auto* entry =
      std::ranges::find(table, spec.name, [](const Entry& e) { return e.help.name; });
  if (entry == table.end()) {
    std::vector<std::string_view> names(table.size());
    std::ranges::transform(table, names.begin(), [](const Entry& e) { return e.help.name; });
    throw UsageError("'{}' is not a step; the steps are {}", spec.name, fmt::join(names, ", "));
  }
  const std::vector<std::string> keys = entry->help.keys();
  const auto refuse = [&](const std::string& key) {
    if (keys.empty()) throw parameters.error(key, "unknown key; this step has none");
    throw parameters.error(key, "unknown key; this step has {}", fmt::join(keys, ", "));
  };
  for (const auto& [key, value] : spec.parameters) {
    if (std::ranges::count(keys, key) == 0) refuse(key);
  }
  if (spec.weights && entry->make != kernel_step) refuse("weights");
  return entry->make(parameters);
}

std::vector<StepHelp> step_help() {
  std::vector<StepHelp> help(table.size());
  std::ranges::transform(table, help.begin(), &Entry::help);
  return help;
}

}  // namespace halotile
