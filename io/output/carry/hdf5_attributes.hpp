#pragma once

#include "io/output/carry/origin.hpp"

// Which attributes of an HDF5 input are still true of the output. The caller holds the Hdf5Lock.

namespace halotile {

// Whether an attribute belongs to the structure or the making of the file that it is in.
bool describes_file(std::string_view name);

// Those of the dataset. `arrays` names the datasets that the output has beside it.
Hdf5Attributes dataset_attributes(const Origin& origin, const std::vector<std::string>& arrays);
// Those of the dataset's group or of the root.
Hdf5Attributes group_attributes(Origin& origin, Hdf5Attributes attributes);

// A map projection or the like, moved to the region.
Hdf5Array moved_companion(Origin& origin, Hdf5Array array);
// The coordinates of some of an axis's indices.
Hdf5Array cut_coordinates(Hdf5Array array, const KeptAxis& kept);

}  // namespace halotile
