#include "io/output/carry/hdf5_attributes.hpp"

#include <algorithm>
#include <filesystem>
#include <iterator>
#include <set>
#include <sstream>

#include "io/hdf5/values.hpp"
#include "io/output/hdf5_values.hpp"

namespace halotile {
namespace {

template <typename Predicate>
void drop(Hdf5Attributes& attributes, Predicate unwanted) {
  std::erase_if(attributes,
                [&](const Hdf5Attribute& attribute) { return unwanted(attribute.name); });
}

void drop_named(Hdf5Attributes& attributes, std::string_view unwanted) {
  drop(attributes, [&](const std::string& name) { return name == unwanted; });
}

// CF lists datasets by their paths, with spaces between. An output has them in one group.
void relink(Hdf5Attributes& attributes, const std::string& name,
            const std::vector<std::string>& arrays) {
  const std::string listed = text_of(attributes, name);
  std::istringstream words(listed);
  std::string kept;
  for (std::string word; words >> word;) {
    word = std::filesystem::path(word).filename();
    if (word.ends_with(':') || std::ranges::count(arrays, word) > 0) {
      kept.append(kept.empty() ? "" : " ").append(word);
    }
  }
  if (kept == listed) return;
  drop_named(attributes, name);
  if (!kept.empty()) attributes.push_back({name, hdf5_text(kept)});
}

// A list like "theta:y:x" loses the axis that --channel takes away.
void cut_axes_list(Hdf5Attributes& attributes, const Metadata& input) {
  std::istringstream names(text_of(attributes, "axes"));
  if (std::ranges::count(input.axes, Axis::Role::channel, &Axis::role) == 0) return;
  drop_named(attributes, "axes");
  std::string kept;
  for (const Axis& axis : input.axes) {
    std::string name;
    if (!std::getline(names, name, ':')) return;
    if (axis.role != Axis::Role::channel) kept.append(kept.empty() ? "" : ":").append(name);
  }
  attributes.push_back({"axes", hdf5_text(kept)});
}

template <typename T>
void cut_rows(std::vector<T>& elements, Index rows, Interval kept) {
  const Index row_size = std::ssize(elements) / rows;
  elements = {elements.begin() + kept.begin * row_size, elements.begin() + kept.end * row_size};
}

}  // namespace

bool describes_file(std::string_view name) {
  static const std::set<std::string_view> names{
      // HDF5's conventions for scales and images, and those of netCDF and PyTables
      "CLASS", "DIMENSION_LABELS", "INTERLACE_MODE", "PALETTE", "FLAVOR", "VERSION",
      "PYTABLES_FORMAT_VERSION", "_NCProperties", "_nc3_strict",
      // Datasets that the output lacks
      "ancillary_variables", "bounds", "cell_measures", "uncertainties",
      // NeXus
      "HDF5_Version", "NX_class", "NeXus_version", "auxiliary_signals", "default", "file_name",
      "file_time", "file_update_time", "h5py_version", "signal", "target"};
  return names.contains(name) || name.starts_with("_Netcdf4") || name.starts_with("IMAGE_") ||
         name.starts_with("MATLAB_") || name.starts_with("halotile_") || name.ends_with("_indices");
}

Hdf5Attributes dataset_attributes(const Origin& origin, const std::vector<std::string>& arrays) {
  Hdf5Attributes attributes = origin.metadata().hdf5.attributes;
  drop(attributes,
       [](const std::string& name) { return describes_file(name) || describes_values(name); });
  if (origin.values_lost()) drop_named(attributes, "units");
  relink(attributes, "coordinates", arrays);
  relink(attributes, "grid_mapping", arrays);
  cut_axes_list(attributes, origin.metadata());
  return attributes;
}

Hdf5Attributes group_attributes(Origin& origin, Hdf5Attributes attributes) {
  std::vector<std::string> bounds;
  drop(attributes, [&](const std::string& name) {
    const bool outgrown =
        origin.cropped() && name.starts_with("geospatial_") &&
        (name.ends_with("_min") || name.ends_with("_max") || name.ends_with("_bounds"));
    if (outgrown) bounds.push_back(name);
    return outgrown || name == "axes" || describes_file(name);
  });
  origin.leave_out("the whole image's", bounds);
  return attributes;
}

Hdf5Array moved_companion(Origin& origin, Hdf5Array array) {
  drop(array.attributes,
       [](const std::string& name) { return name == "NAME" || describes_file(name); });
  if (!origin.cropped() || find_attribute(array.attributes, "GeoTransform") == nullptr)
    return array;

  // GDAL's: the corner's x, its steps along a row and a column, and the same for y.
  std::istringstream text(text_of(array.attributes, "GeoTransform"));
  const std::vector<double> old(std::istream_iterator<double>(text), {});
  drop_named(array.attributes, "GeoTransform");
  if (old.size() != 6) {
    origin.leave_out("the attribute GeoTransform, which is not six numbers");
    return array;
  }
  // It starts in the north, even if the file's rows start in the south.
  const KeptAxis& rows = origin.y();
  const bool flipped = rows.axis->step.value_or(0) * old[5] < 0;
  const auto x = static_cast<double>(origin.x().indices.begin);
  const auto y =
      static_cast<double>(flipped ? rows.axis->size - rows.indices.end : rows.indices.begin);
  set_attribute(array.attributes, "GeoTransform",
                hdf5_text(fmt::format("{} {} {} {} {} {}", old[0] + x * old[1] + y * old[2], old[1],
                                      old[2], old[3] + x * old[4] + y * old[5], old[4], old[5])));
  return array;
}

Hdf5Array cut_coordinates(Hdf5Array array, const KeptAxis& kept) {
  drop(array.attributes, [&](const std::string& name) {
    return describes_file(name) || (kept.cut() && name.starts_with("actual_"));
  });
  Hdf5Value& value = array.value;
  if (value.shape.empty() || value.shape[0] < kept.axis->size) return array;
  const Index rows = value.shape[0];
  const Index edges = rows - kept.axis->size;
  const Interval wanted{kept.indices.begin, kept.indices.end + edges};
  cut_rows(value.bytes, rows, wanted);
  cut_rows(value.texts, rows, wanted);
  cut_rows(value.numbers, rows, wanted);
  value.shape[0] = wanted.size();
  return array;
}

}  // namespace halotile
