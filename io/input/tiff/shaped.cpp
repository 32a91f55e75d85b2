#include <nlohmann/json.hpp>

#include "io/input/tiff/descriptions.hpp"

namespace halotile {

std::optional<ShapedDescription> parse_shaped(std::string_view description, const PageKind& kind) {
  if (!description.starts_with("{\"shape\"")) return std::nullopt;
  ShapedDescription shaped;
  std::vector<Index> shape;
  std::string names;
  try {
    const nlohmann::json json = nlohmann::json::parse(description);
    for (const nlohmann::json& size : json.at("shape")) {
      if (!size.is_number_integer()) return std::nullopt;
      shape.push_back(size.get<Index>());
    }
    names = json.value("axes", "");
    shaped.truncated = json.value("truncated", false);
    shaped.text = json.value("description", "");
  } catch (const nlohmann::json::exception&) {
    return std::nullopt;
  }
  names.resize(names.size() == shape.size() ? names.size() : 0);
  // The last axes are those of one page.
  for (Index in_page = kind.size.area() * kind.samples; in_page > 1; shape.pop_back()) {
    if (shape.empty() || shape.back() < 1 || in_page % shape.back() != 0) return std::nullopt;
    in_page /= shape.back();
  }
  for (std::size_t i = 0; i < shape.size(); ++i) {
    const bool named = !names.empty() && names[i] != 'Q' && names[i] != 'I';
    shaped.outer_axes.push_back(
        whole_axis(Axis::Role::outer, shape[i], named ? names.substr(i, 1) : ""));
  }
  return shaped;
}

}  // namespace halotile
