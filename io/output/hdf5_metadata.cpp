#include "io/output/hdf5_metadata.hpp"

#include "io/output/hdf5_values.hpp"

namespace halotile {

CarriedHdf5 carry_to_hdf5(const OutputSpec& /*spec*/, const std::vector<std::string>& path,
                          bool nexus) {
  CarriedHdf5 carried;
  carried.groups.resize(path.size());
  if (nexus) {
    for (std::size_t depth = 0; depth + 1 < path.size(); ++depth) {
      set_attribute(carried.groups[depth], "default", hdf5_text(path[depth]));
    }
    set_attribute(carried.groups[1], "NX_class", hdf5_text("NXentry"));
    set_attribute(carried.groups.back(), "NX_class", hdf5_text("NXdata"));
    set_attribute(carried.groups.back(), "signal", hdf5_text(path.back()));
  }
  return carried;
}

}  // namespace halotile
