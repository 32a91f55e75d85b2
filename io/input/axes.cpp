#include <fmt/format.h>

#include "engine/error.hpp"
#include "io/input/stored_image.hpp"

namespace halotile {

Axis whole_axis(Axis::Role role, Index size, std::string name) {
  return {.role = role, .name = std::move(name), .size = size, .selected = {0, size}};
}

std::string size_text(const std::vector<Index>& shape) {
  return fmt::format("{}", fmt::join(shape.rbegin(), shape.rend(), "x"));
}

std::vector<Axis> array_axes(const std::string& name, const std::vector<Index>& shape,
                             const InputOptions& options) {
  if (shape.size() < 2)
    throw Error("{}: an image has at least 2 axes, and this has {}", name, shape.size());
  constexpr Index most_samples = 4;
  const bool has_samples = !options.as_result && shape.size() > 2 && shape.back() <= most_samples;
  using enum Axis::Role;
  std::vector roles(shape.size() - (has_samples ? 3 : 2), outer);
  roles.insert(roles.end(), {y, x, channel});
  std::vector<Axis> axes(shape.size());
  for (std::size_t i = 0; i < shape.size(); ++i) axes[i] = whole_axis(roles[i], shape[i]);
  check_size(name, axes);
  return axes;
}

void check_size(const std::string& name, const std::vector<Axis>& axes) {
  constexpr double longest_axis = 0x1p31 - 1;
  constexpr double most_samples = 0x1p46;
  std::vector<Index> shape;
  double samples = 1;
  double frames = 1;
  bool too_long = false;
  for (const Axis& axis : axes) {
    shape.push_back(axis.size);
    samples *= static_cast<double>(axis.size);
    if (axis.role == Axis::Role::outer) frames *= static_cast<double>(axis.size);
    too_long |= axis.size < 0 || static_cast<double>(axis.size) > longest_axis;
  }
  if (samples == 0) throw Error("{}: it has no pixels: its size is {}", name, size_text(shape));
  if (too_long || frames > longest_axis || samples > most_samples) {
    throw Error(
        "{}: it claims a size of {}, beyond the limits of 2^31 for a side or the frames, and 2^46 "
        "samples",
        name, size_text(shape));
  }
}

}  // namespace halotile
