#include "io/output/carry/to_hdf5.hpp"

#include <algorithm>
#include <cmath>

#include "io/hdf5/values.hpp"
#include "io/output/carry/geotiff.hpp"
#include "io/output/carry/hdf5_attributes.hpp"
#include "io/output/carry/text.hpp"
#include "io/output/hdf5_values.hpp"

namespace halotile {
namespace {

// Gives each array a name that no other dataset of the group has.
class GroupNames {
 public:
  explicit GroupNames(std::string dataset) : taken_{std::move(dataset)} {}

  Hdf5Array claim(Hdf5Array array) {
    while (std::ranges::count(taken_, array.name) > 0) array.name += '_';
    taken_.push_back(array.name);
    return array;
  }
  std::vector<std::string> arrays() const { return {taken_.begin() + 1, taken_.end()}; }

 private:
  std::vector<std::string> taken_;
};

void carry_from_hdf5(Origin& origin, GroupNames& names, CarriedHdf5& carried) {
  const Metadata& input = origin.metadata();
  for (const Hdf5Array& array : input.hdf5.companions) {
    carried.companions.push_back(names.claim(moved_companion(origin, array)));
  }
  const bool labelled = find_attribute(input.hdf5.attributes, "DIMENSION_LABELS") != nullptr;
  for (const KeptAxis& kept : origin.axes()) {
    auto& dimension = carried.dimensions.emplace_back();
    if (labelled) dimension.label = kept.axis->name;
    for (const Hdf5Array& array : kept.axis->coordinates) {
      dimension.coordinates.push_back(names.claim(cut_coordinates(array, kept)));
    }
  }
  for (const Axis& axis : input.axes) {
    if (axis.role != Axis::Role::channel) continue;
    for (const Hdf5Array& array : axis.coordinates) {
      carried.companions.push_back(names.claim(cut_coordinates(array, {&axis, axis.selected})));
    }
  }
  carried.attributes = dataset_attributes(origin, names.arrays());
  carried.groups.front() = group_attributes(origin, input.hdf5.file_attributes);
  for (auto& [name, value] : group_attributes(origin, input.hdf5.group_attributes)) {
    set_attribute(carried.groups.back(), name, std::move(value));
  }
  origin.leave_out("what HDF5 cannot copy:", input.hdf5.left_out);
}

// Evenly spaced, with the file's index 0 at `start`.
Hdf5Array coordinates_of(const KeptAxis& kept, std::string name, double start) {
  std::vector<double> values(kept.indices.size());
  for (Index i = 0; i < kept.indices.size(); ++i) {
    values[i] = start + static_cast<double>(kept.indices.begin + i) * kept.axis->step.value_or(1);
  }
  Hdf5Array array{std::move(name), hdf5_numbers(std::move(values))};
  if (!kept.axis->unit.empty())
    set_attribute(array.attributes, "units", hdf5_text(kept.axis->unit));
  return array;
}

// The voxel size as Fiji and ilastik read it: z, y and x in micrometres.
std::optional<Hdf5Value> element_size(const Origin& origin) {
  const auto micrometres = [](const KeptAxis& kept) -> std::optional<double> {
    const auto metres = metres_per(kept.axis->unit);
    if (!metres || !calibrated(*kept.axis)) return std::nullopt;
    return std::abs(*kept.axis->step) * (*metres / 1e-6);
  };
  const auto x = micrometres(origin.x());
  const auto y = micrometres(origin.y());
  if (!x || !y || origin.metadata().georeferenced()) return std::nullopt;
  std::vector<double> sizes{*y, *x};
  for (const KeptAxis& kept : origin.outer_axes()) {
    if (const auto z = micrometres(kept)) sizes = {*z, *y, *x};
  }
  return hdf5_numbers(sizes);
}

void list_tiff_losses(Origin& origin) {
  const Metadata& input = origin.metadata();
  const TiffMetadata& tiff = input.tiff;
  if (tiff.geo.places_image() || !tiff.geo.key_directory.empty()) {
    origin.leave_out(fmt::format("the georeferencing (GeoTIFF keys{}{})",
                                 tiff.geo.tiepoints.size() > 6 ? ", GCPs" : "",
                                 tiff.geo.rpc.empty() ? "" : ", RPCs"));
  }
  std::vector<std::string> items;
  for (const GdalItem& item : tiff.gdal) {
    if (still_holds(item, input)) items.push_back(item.name);
  }
  origin.leave_out("GDAL's items", items);
  if (tiff.orientation.value_or(1) != 1) origin.leave_out("the orientation");
  if (!tiff.texts.empty()) origin.leave_out("TIFF's text tags, such as date, maker and copyright");
  if (tiff.imagej && !(tiff.imagej->info.empty() && tiff.imagej->labels.empty())) {
    origin.leave_out("ImageJ's info and labels");
  }
  if (tiff.ome) origin.leave_out("the OME-XML, apart from axes and calibration");
}

void carry_from_other(Origin& origin, GroupNames& names, CarriedHdf5& carried) {
  const Metadata& input = origin.metadata();
  const auto [x, y] = first_pixel_on_map(input.tiff.geo).value_or(std::pair(0.0, 0.0));
  const auto add = [&](const KeptAxis& kept, const std::string& name, double start) {
    auto& dimension = carried.dimensions.emplace_back();
    if (calibrated(*kept.axis)) {
      dimension.coordinates = {
          names.claim(coordinates_of(kept, name.empty() ? "frame" : name, start))};
    }
    dimension.label = name;
  };
  for (const KeptAxis& kept : origin.outer_axes()) add(kept, lower_case(kept.axis->name), 0);
  const bool named = std::ranges::any_of(origin.axes(), [](const KeptAxis& kept) {
    return calibrated(*kept.axis) ||
           (kept.axis->role == Axis::Role::outer && !kept.axis->name.empty());
  });
  add(origin.y(), named ? "y" : "", y);
  add(origin.x(), named ? "x" : "", x);

  if (auto size = element_size(origin))
    set_attribute(carried.attributes, "element_size_um", std::move(*size));
  if (!input.description.empty())
    set_attribute(carried.attributes, "description", hdf5_text(input.description));
  if (!origin.values().unit.empty())
    set_attribute(carried.attributes, "units", hdf5_text(origin.values().unit));
  list_tiff_losses(origin);
}

void mark_nxdata(const std::string& signal, CarriedHdf5& carried) {
  Hdf5Attributes& group = carried.groups.back();
  set_attribute(group, "NX_class", hdf5_text("NXdata"));
  set_attribute(group, "signal", hdf5_text(signal));
  std::vector<std::string> axes;
  for (const auto& [label, coordinates] : carried.dimensions) {
    for (const Hdf5Array& array : coordinates) {
      set_attribute(group, array.name + "_indices",
                    hdf5_number(static_cast<double>(axes.size()), H5T_STD_I32LE));
    }
    axes.push_back(coordinates.empty() ? "." : coordinates.front().name);
  }
  if (std::ranges::count(axes, ".") < std::ssize(axes))
    set_attribute(group, "axes", hdf5_texts(axes));
}

// Leads a viewer from the root to the data.
void mark_nxentry(const std::vector<std::string>& path, CarriedHdf5& carried) {
  for (std::size_t depth = 1; depth < path.size(); ++depth) {
    set_attribute(carried.groups[depth - 1], "default", hdf5_text(path[depth - 1]));
    if (depth + 1 == path.size()) break;
    set_attribute(carried.groups[depth], "NX_class",
                  hdf5_text(depth == 1 ? "NXentry" : "NXprocess"));
  }
}

}  // namespace

CarriedHdf5 carry_to_hdf5(const OutputSpec& spec, const std::vector<std::string>& path,
                          bool nexus) {
  CarriedHdf5 carried;
  carried.groups.resize(path.size());
  bool nxdata = nexus;
  if (spec.provenance.metadata) {
    Origin origin(spec);
    GroupNames names(path.back());
    if (origin.metadata().format == Format::hdf5) {
      carry_from_hdf5(origin, names, carried);
    } else {
      carry_from_other(origin, names, carried);
    }
    const ValueScale& values = origin.values();
    if (values.scale) set_attribute(carried.attributes, "scale_factor", hdf5_number(*values.scale));
    if (values.offset) set_attribute(carried.attributes, "add_offset", hdf5_number(*values.offset));
    carried.notes = origin.notes();
    nxdata = nexus || (path.size() > 1 &&
                       text_of(origin.metadata().hdf5.group_attributes, "NX_class") == "NXdata");
  }
  if (nxdata) mark_nxdata(path.back(), carried);
  if (nexus) mark_nxentry(path, carried);
  return carried;
}

}  // namespace halotile
