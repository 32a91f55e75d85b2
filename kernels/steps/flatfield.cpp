#include <charconv>

#include "engine/host.hpp"
#include "kernels/mean_source.hpp"
#include "kernels/passes.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

// "0:20" or "0:20+1820:1840". No ranges, if the key is absent.
std::vector<Interval> frame_ranges(Parameters& parameters, const std::string& key) {
  if (!parameters.has(key)) return {};
  const std::string text = parameters.text(key) + "+";
  std::vector<Interval> ranges;
  for (const char* next = text.data(); next != text.data() + text.size();) {
    const auto number_before = [&](char separator) {
      Index value = -1;
      next = std::from_chars(next, text.data() + text.size(), value).ptr;
      return *next++ == separator ? value : -1;
    };
    const Index begin = number_before(':');
    const Index end = begin < 0 ? -1 : number_before('+');
    if (begin < 0 || end <= begin) {
      throw parameters.error(key, "'{}' is not frames such as 0:20 or 0:20+1820:1840",
                             parameters.text(key));
    }
    ranges.push_back({begin, end});
  }
  return ranges;
}

// A flat or a dark. One from a file of its own is opened and averaged once for all inputs.
class Calibration {
 public:
  Calibration(Parameters& parameters, const std::string& key)
      : key_(key),
        name_(parameters.file_name(key)),
        frames_(frame_ranges(parameters, key + "_frames")),
        of_rows_(parameters.has("rows") && parameters.choice("rows", {"mean"}) == "mean"),
        keep_bytes_(parameters.options().memory.value_or(default_memory_budget()) / 4) {
    parameters.record().image_keys.push_back(key);
    if (!name_.starts_with(":/")) from_file_ = open(parameters.opener());
  }

  std::shared_ptr<Source> for_input(Shape input, const ImageOpener& in_input) const {
    std::shared_ptr<Source> source = from_file_ ? from_file_ : open(in_input);
    const Shape shape = source->layout().shape;
    if (shape.width != input.width || (shape.height != input.height && shape.height != 1)) {
      throw Error("flatfield: {}: {} is {}x{}, but the input is {}x{}{}", key_, name_, shape.width,
                  shape.height, input.width, input.height,
                  shape.width == input.width ? "; rows=mean makes one row of it" : "");
    }
    return source;
  }

 private:
  std::shared_ptr<Source> open(const ImageOpener& opener) const {
    if (!opener) throw UsageError("flatfield: {}: {} needs an HDF5 input", key_, name_);
    std::shared_ptr<Source> source = opener(name_);
    const Interval all{0, source->layout().shape.frames};
    for (const Interval range : frames_) {
      if (!all.contains(range)) {
        throw Error("flatfield: {}_frames: {}:{} runs past the {} frames of {}", key_, range.begin,
                    range.end, all.end, name_);
      }
    }
    return mean_of(std::move(source), frames_.empty() ? std::vector{all} : frames_, of_rows_,
                   keep_bytes_);
  }

  std::string key_;
  std::string name_;
  std::vector<Interval> frames_;
  bool of_rows_;
  Index keep_bytes_;
  std::shared_ptr<Source> from_file_;
};

class Flatfield final : public Step {
 public:
  explicit Flatfield(std::vector<Calibration> images) : images_(std::move(images)) {}

  std::vector<std::shared_ptr<Source>> side_inputs(const SourceLayout& input,
                                                   const ImageOpener& in_input) const override {
    std::vector<std::shared_ptr<Source>> sources(images_.size());
    std::ranges::transform(images_, sources.begin(), [&](const Calibration& image) {
      return image.for_input(input.shape, in_input);
    });
    return sources;
  }

  ValueRange bound(const ValueRange& input) const override { return {input.low, input.high, true}; }
  std::optional<double> offset_gain() const override { return std::nullopt; }
  bool gives_ratios() const override { return true; }

  ValueRange apply(Workspace& workspace, const Operands& operands,
                   const Plane& output) const override {
    const std::span<const Plane> sides = operands.sides;
    return correct_flatfield(workspace, operands.input, sides[0],
                             sides.size() > 1 ? &sides[1] : nullptr, output);
  }

  Estimate reference(const Estimate& input, std::span<const Estimate> sides,
                     const Rect& output) const override {
    Estimate result(output);
    for_each_pixel(output, [&](Index x, Index y) {
      const auto side = [&](std::size_t i) {
        if (i >= sides.size()) return 0.0;
        const Interval rows = sides[i].value.rect().y;
        return sides[i].value.at(x, rows.size() == 1 ? rows.begin : y);
      };
      const double pixel = input.value.at(x, y);
      const double gain = side(0) - side(1);
      const double value = gain > 0 ? (pixel - side(1)) / gain : NAN;
      const double size = std::abs(pixel) + std::abs(side(1)) + std::abs(value * side(0));
      const double inherited = input.error.at(x, y);
      const bool in_doubt = std::isinf(inherited) || std::max(size, std::abs(value)) > 1e38;
      result.value.at(x, y) = value;
      result.error.at(x, y) = in_doubt            ? INFINITY
                              : std::isnan(value) ? 0
                                                  : (1e-5 * size + inherited) / gain;
    });
    return result;
  }

 private:
  std::vector<Calibration> images_;  // the flat, and perhaps a dark
};

}  // namespace

StepPointer flatfield_step(Parameters& parameters) {
  std::vector<Calibration> images{{parameters, "flat"}};
  if (parameters.has("dark") || parameters.has("dark_frames"))
    images.emplace_back(parameters, "dark");
  return std::make_shared<Flatfield>(std::move(images));
}

}  // namespace halotile
