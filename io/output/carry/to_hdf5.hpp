#pragma once

#include <string>
#include <vector>

#include "io/output.hpp"

namespace halotile {

// What an HDF5 output holds beside its pixels and its record.
struct CarriedHdf5 {
  struct Dimension {
    std::string label;
    std::vector<Hdf5Array> coordinates;
  };
  Hdf5Attributes attributes;  // the dataset's
  // Of the root and each group on the way to the dataset.
  std::vector<Hdf5Attributes> groups;
  // The arrays of these two go into the dataset's group.
  std::vector<Dimension> dimensions;
  std::vector<Hdf5Array> companions;
  std::vector<std::string> notes;
};

// `path` has the names of the groups and then of the dataset. The caller holds the Hdf5Lock.
CarriedHdf5 carry_to_hdf5(const OutputSpec& spec, const std::vector<std::string>& path, bool nexus);

}  // namespace halotile
