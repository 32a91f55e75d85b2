#include <hdf5_hl.h>

#include <cmath>
#include <sstream>

#include "io/hdf5/values.hpp"
#include "io/input/hdf5/dataset.hpp"
#include "io/input/hdf5/objects.hpp"

namespace halotile {
namespace {

// The elements of a text attribute, each split at blanks and at these separators.
std::vector<std::string> words_of(const Hdf5Attributes& attributes, std::string_view name,
                                  std::string_view separators = "") {
  std::vector<std::string> words;
  const Hdf5Value* value = find_attribute(attributes, name);
  for (std::string text : value != nullptr ? value->texts : std::vector<std::string>{}) {
    std::ranges::replace_if(
        text, [&](char c) { return separators.find(c) != separators.npos; }, ' ');
    std::istringstream stream(text);
    for (std::string word; stream >> word;) words.push_back(word);
  }
  return words;
}

std::optional<Hdf5Array> read_array(hid_t dataset, const std::string& path, Hdf5Metadata& hdf5) {
  const std::string name = std::filesystem::path(path).filename();
  std::optional<Hdf5Value> value = read_small_dataset(dataset);
  if (value) return Hdf5Array{name, std::move(*value), read_attributes(dataset, hdf5.left_out)};
  hdf5.left_out.push_back(name);
  return std::nullopt;
}

void add_coordinates(hid_t dataset, const std::string& path, Axis& axis, Hdf5Metadata& hdf5) {
  const std::string name = std::filesystem::path(path).filename();
  if (axis.name.empty()) axis.name = name;
  const std::vector<Index> shape = shape_of(dataset);
  const bool fits = shape == std::vector{axis.size} || shape == std::vector{axis.size + 1};
  // NetCDF stands in for a dimension without coordinates by a dataset without values.
  const bool is_stand_in =
      read_text_attribute(dataset, "NAME").starts_with("This is a netCDF dimension");
  if (!fits || is_stand_in || std::ranges::count(axis.coordinates, name, &Hdf5Array::name) > 0)
    return;
  if (std::optional<Hdf5Array> array = read_array(dataset, path, hdf5))
    axis.coordinates.push_back(std::move(*array));
}

void add_dimension_scales(hid_t dataset, Metadata& metadata) {
  const auto collect = [](hid_t, unsigned, hid_t scale, void* scales) {
    H5Iinc_ref(scale);
    static_cast<std::vector<Hdf5Id>*>(scales)->emplace_back(scale);
    return 0;
  };
  const Hdf5Value* labels = find_attribute(metadata.hdf5.attributes, "DIMENSION_LABELS");
  // The library trusts this attribute to have one list for each axis.
  const bool has_scales =
      H5Aexists(dataset, "DIMENSION_LIST") > 0 &&
      hdf5_shape(Hdf5Id(H5Aget_space(Hdf5Id(H5Aopen(dataset, "DIMENSION_LIST", H5P_DEFAULT))))) ==
          std::vector{std::ssize(metadata.axes)};
  for (unsigned i = 0; i < metadata.axes.size(); ++i) {
    if (labels != nullptr && i < labels->texts.size()) metadata.axes[i].name = labels->texts[i];
    std::vector<Hdf5Id> scales;
    if (has_scales) H5DSiterate_scales(dataset, i, nullptr, collect, &scales);
    for (const Hdf5Id& scale : scales) {
      std::array<char, 1024> path{};
      H5Iget_name(scale, path.data(), path.size());
      add_coordinates(scale, path.data(), metadata.axes[i], metadata.hdf5);
    }
  }
}

// NeXus lists the axes of its signal on the group, and older files on the dataset.
void add_nexus_axes(hid_t group, const std::string& name, Metadata& metadata) {
  Hdf5Metadata& hdf5 = metadata.hdf5;
  const bool is_signal = text_of(hdf5.group_attributes, "signal") == name;
  const std::vector<std::string> names =
      words_of(is_signal ? hdf5.group_attributes : hdf5.attributes, "axes", ":,");
  for (std::size_t i = 0; i < names.size() && i < metadata.axes.size(); ++i) {
    const double index =
        number_of(hdf5.group_attributes, names[i] + "_indices").value_or(static_cast<double>(i));
    if (names[i] == "." || !(index >= 0 && index < static_cast<double>(metadata.axes.size())))
      continue;
    if (const Hdf5Id dataset = dataset_if_there(group, names[i]); dataset.valid()) {
      add_coordinates(dataset, names[i], metadata.axes[static_cast<std::size_t>(index)], hdf5);
    }
  }
}

void add_companions(hid_t group, Metadata& metadata) {
  Hdf5Metadata& hdf5 = metadata.hdf5;
  for (const char* key : {"grid_mapping", "coordinates"}) {
    for (const std::string& word : words_of(hdf5.attributes, key, ":")) {
      const Hdf5Id dataset = dataset_if_there(group, word);
      const std::string name = std::filesystem::path(word).filename();
      const auto has_it = [&](const std::vector<Hdf5Array>& arrays) {
        return std::ranges::count(arrays, name, &Hdf5Array::name) > 0;
      };
      if (!dataset.valid() || has_it(hdf5.companions) ||
          std::ranges::any_of(metadata.axes, has_it, &Axis::coordinates))
        continue;
      if (H5Sget_simple_extent_npoints(Hdf5Id(H5Dget_space(dataset))) > 1) {
        hdf5.left_out.push_back(name);
      } else if (std::optional<Hdf5Array> array = read_array(dataset, word, hdf5)) {
        hdf5.companions.push_back(std::move(*array));
      }
    }
  }
}

void take_step_from_coordinates(Axis& axis) {
  if (axis.coordinates.empty()) return;
  const auto& [name, value, attributes] = axis.coordinates.front();
  const std::vector<double>& at = value.numbers;
  if (at.size() < 2) return;
  const double step = (at.back() - at.front()) / static_cast<double>(at.size() - 1);
  for (std::size_t i = 0; i < at.size(); ++i) {
    // Coordinates are often float32.
    if (!(std::abs(at[i] - at[0] - static_cast<double>(i) * step) < 0.01 * std::abs(step))) return;
  }
  axis.step = step * number_of(attributes, "scale_factor").value_or(1);
  axis.unit = text_of(attributes, "units");
}

// Fiji's and ilastik's voxel size: z, y and x.
void take_element_size(Metadata& metadata) {
  const Hdf5Value* sizes = find_attribute(metadata.hdf5.attributes, "element_size_um");
  if (sizes == nullptr) return;
  auto size = sizes->numbers.rbegin();
  for (auto axis = metadata.axes.rbegin();
       axis != metadata.axes.rend() && size != sizes->numbers.rend(); ++axis) {
    if (axis->role == Axis::Role::channel) continue;
    if (!axis->step) {
      axis->step = *size;
      axis->unit = "um";
    }
    ++size;
  }
}

void take_values(Metadata& metadata) {
  const Hdf5Attributes& attributes = metadata.hdf5.attributes;
  SampleType& type = metadata.sample_type;
  const std::string declared = text_of(attributes, "_Unsigned");
  const bool relabelled =
      type.kind == SampleType::Kind::signed_integer && (declared == "true" || declared == "True");
  if (relabelled) type.kind = SampleType::Kind::unsigned_integer;
  for (const char* key : {"_FillValue", "missing_value"}) {
    const Hdf5Value* value = find_attribute(attributes, key);
    for (double number : value != nullptr ? value->numbers : std::vector<double>{}) {
      if (relabelled && number < 0) number += std::ldexp(1, type.bits);
      constexpr std::size_t most_values = 16;
      if (std::ranges::count(metadata.nodata, number) == 0 && metadata.nodata.size() < most_values)
        metadata.nodata.push_back(number);
    }
  }
  metadata.value_scale = number_of(attributes, "scale_factor");
  metadata.value_offset = number_of(attributes, "add_offset");
  metadata.value_unit = text_of(attributes, "units");
  for (const char* key : {"description", "long_name", "title"}) {
    if (metadata.description.empty()) metadata.description = text_of(attributes, key);
  }
}

}  // namespace

void add_dataset_metadata(hid_t file, const std::string& path, hid_t dataset, Metadata& metadata) {
  Hdf5Metadata& hdf5 = metadata.hdf5;
  const Hdf5Id group(H5Gopen2(file, parent_of(path).c_str(), H5P_DEFAULT));
  hdf5.attributes = read_attributes(dataset, hdf5.left_out);
  hdf5.file_attributes = read_attributes(file, hdf5.left_out);
  if (parent_of(path) != "/") hdf5.group_attributes = read_attributes(group, hdf5.left_out);
  add_dimension_scales(dataset, metadata);
  add_nexus_axes(group, std::filesystem::path(path).filename(), metadata);
  add_companions(group, metadata);
  std::ranges::for_each(metadata.axes, take_step_from_coordinates);
  take_element_size(metadata);
  take_values(metadata);
}

}  // namespace halotile
