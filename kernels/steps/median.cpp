#include "cl_source.hpp"
#include "kernels/launch.hpp"
#include "kernels/median_network.hpp"
#include "kernels/passes.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

// A median of the valid pixels, or with `filling` one of the nodata pixels.
class Median final : public Step {
 public:
  Median(int size, bool filling) : size_(size), filling_(filling) {}

  Halo halo() const override { return {size_ / 2, size_ / 2, size_ / 2, size_ / 2}; }

  ValueRange apply(Workspace& workspace, const Operands& operands,
                   const Plane& output) const override {
    const Plane& input = operands.input;
    const bool masked = input.range.nodata;
    if (filling_ && !masked) {
      convert(workspace, input, output);
      return input.range;
    }
    const int rows = masked ? 1 : 4;
    ProgramSource program =
        program_for(workspace, cl_source::median, input, 1,
                    fmt::format("#define SIZE {}\n#define ROWS {}\n#define MASKED {:d}\n", size_,
                                rows, masked));
    program.texts.insert(program.texts.begin(), median_network(size_, rows));
    // If all nodata gets filled, the next step takes its faster way.
    const Watch watch(workspace, output, filling_);
    const Rect rect = output.box.rect();
    workspace.launch(program, "median", vectors_of(workspace, output, 1, rows),
                     {input.crop(expand(rect, halo())), output, rect.extent(), input.nodata_mark,
                      filling_ ? 1 : 0, Watch::largest_plain, watch.active(), watch.memory()});
    return filling_ ? watch.range() : input.range;
  }

  Estimate reference(const Estimate& input, std::span<const Estimate>,
                     const Rect& output) const override {
    Estimate result(output);
    result.error = window_maximum(input.error, halo(), output);
    std::vector<double> valid;
    for_each_pixel(output, [&](Index x, Index y) {
      double& value = result.value.at(x, y) = input.value.at(x, y);
      if (std::isnan(value) != filling_) return;
      valid.clear();
      for_each_pixel(expand({{x, x + 1}, {y, y + 1}}, halo()), [&](Index i, Index j) {
        if (!std::isnan(input.value.at(i, j))) valid.push_back(input.value.at(i, j));
      });
      if (valid.empty()) return;
      const auto middle = valid.begin() + std::ssize(valid) / 2;
      std::ranges::nth_element(valid, middle);
      value = *middle;
    });
    return result;
  }

 private:
  int size_;
  bool filling_;
};

int size_of(Parameters& parameters) {
  return std::stoi(parameters.choice("size", {"3", "5", "7"}));
}

}  // namespace

StepPointer median_step(Parameters& parameters) {
  return std::make_shared<Median>(size_of(parameters), false);
}

StepPointer fill_step(Parameters& parameters) {
  return std::make_shared<Median>(size_of(parameters), true);
}

}  // namespace halotile
