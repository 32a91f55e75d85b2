#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>

#include "io/hdf5/values.hpp"
#include "io/input/stored_image.hpp"

namespace halotile {
namespace {

using Json = nlohmann::ordered_json;

Json describe_axis(const Axis& axis) {
  constexpr std::array roles{"frames", "samples", "y", "x"};  // in the order of Axis::Role
  Json json{{"name", axis.name.empty() ? roles.at(static_cast<int>(axis.role)) : axis.name},
            {"size", axis.size}};
  if (axis.step) json["step"] = *axis.step;
  if (!axis.unit.empty()) json["unit"] = axis.unit;
  return json;
}

Json describe_georeferencing(const Metadata& metadata) {
  if (!metadata.georeferenced()) return nullptr;
  if (metadata.format == Format::hdf5)
    return {{"grid_mapping", text_of(metadata.hdf5.attributes, "grid_mapping")}};
  const GeoTags& geo = metadata.tiff.geo;
  Json json = Json::object();
  for (const std::uint16_t key : {geo_key::geographic_system, geo_key::projected_system}) {
    constexpr std::uint16_t user_defined = 32767;
    if (const auto code = geo.key(key))
      json["crs"] = code == user_defined ? "user-defined" : fmt::format("EPSG:{}", *code);
  }
  if (geo.tiepoints.size() == 6) json["tiepoint"] = geo.tiepoints;
  if (geo.tiepoints.size() > 6) json["ground_control_points"] = geo.tiepoints.size() / 6;
  if (!geo.transformation.empty()) json["transformation"] = geo.transformation;
  if (!geo.rpc.empty()) json["rpc"] = true;
  return json;
}

void describe_image(const StoredImage& image, Json& json) {
  const Metadata& metadata = image.metadata;
  if (!image.name.dataset.empty()) json["dataset"] = image.name.dataset;
  json["width"] = metadata.x().size;
  json["height"] = metadata.y().size;
  Index frames = 1;
  for (const Index size : metadata.outer_shape()) frames *= size;
  json["frames"] = frames;
  json["type"] = metadata.sample_type.name();
  for (const Axis& axis : metadata.axes) json["axes"].push_back(describe_axis(axis));
  json["layout"] = image.layout;
  json["codec"] = image.codec;
  // JSON has no NaN.
  json["nodata"] = Json::array();
  for (const double value : metadata.nodata)
    json["nodata"].push_back(std::isfinite(value) ? Json(value) : Json(fmt::format("{}", value)));
  if (metadata.value_scale) json["scale"] = *metadata.value_scale;
  if (metadata.value_offset) json["offset"] = *metadata.value_offset;
  if (!metadata.value_unit.empty()) json["unit"] = metadata.value_unit;
  json["georeferencing"] = describe_georeferencing(metadata);
  if (!metadata.description.empty()) json["description"] = metadata.description;
  for (const InputFile& file : std::span(image.files).subspan(1))
    json["linked_files"].push_back(file.path.string());
  if (!image.notes.empty()) json["notes"] = image.notes;
}

}  // namespace

Json describe(const ImageName& name, const InputOptions& options) {
  const auto file = std::make_shared<SourceFile>(name.file);
  const InputFormat& format = input_format(name, *file, options);
  Json json{{"file", name.file.string()}, {"format", format.name}, {"bytes", file->size()}};
  Json contents = Json::object();
  if (format.list == nullptr || format.list(name, options, contents))
    describe_image(format.open(name, file, options), json);
  json.update(contents);
  return json;
}

}  // namespace halotile
