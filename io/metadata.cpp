#include "io/metadata.hpp"

#include <algorithm>

namespace halotile {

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
