#include "io/metadata.hpp"

#include <algorithm>

namespace halotile {

std::optional<std::uint16_t> GeoTags::key(std::uint16_t id) const {
  for (std::size_t at = 4; at + 4 <= key_directory.size(); at += 4) {
    if (key_directory[at] == id) return key_directory[at + 3];
  }
  return std::nullopt;
}

std::string ImageJMetadata::property(std::string_view key) const {
  const auto found =
      std::ranges::find_if(properties, [&](const auto& entry) { return entry.first == key; });
  return found == properties.end() ? "" : found->second;
}

const Axis& Metadata::x() const { return *std::ranges::find(axes, Axis::Role::x, &Axis::role); }
const Axis& Metadata::y() const { return *std::ranges::find(axes, Axis::Role::y, &Axis::role); }

std::vector<Index> Metadata::outer_shape() const {
  std::vector<Index> shape;
  for (const Axis& axis : axes) {
    if (axis.role == Axis::Role::outer) shape.push_back(axis.selected.size());
  }
  return shape;
}

bool Metadata::georeferenced() const {
  return tiff.geo.places_image() ||
         std::ranges::count(hdf5.attributes, "grid_mapping", &Hdf5Attribute::name) > 0;
}

}  // namespace halotile
