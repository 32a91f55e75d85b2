#include "io/output/carry/geotiff.hpp"

#include <algorithm>
#include <pugixml.hpp>
#include <sstream>

namespace halotile {
namespace {

constexpr std::uint32_t pixel_scale_tag = 33550;
constexpr std::uint32_t tiepoints_tag = 33922;
constexpr std::uint32_t transformation_tag = 34264;
constexpr std::uint32_t key_directory_tag = 34735;
constexpr std::uint32_t double_params_tag = 34736;
constexpr std::uint32_t ascii_params_tag = 34737;
constexpr std::uint32_t rpc_tag = 50844;

// A tiepoint is a pixel's column, row and 0, and then its x, y and z on the map.
constexpr std::size_t tiepoint_size = 6;

bool north_up(const GeoTags& geo) {
  return geo.tiepoints.size() == tiepoint_size && geo.pixel_scale.size() >= 2;
}

GeoTags moved(GeoTags geo, double x, double y) {
  if (north_up(geo)) {
    // Many readers take the one tiepoint for the corner, whichever pixel it names.
    geo.tiepoints[3] += x * geo.pixel_scale[0];
    geo.tiepoints[4] -= y * geo.pixel_scale[1];
  } else {
    for (std::size_t at = 0; at + tiepoint_size <= geo.tiepoints.size(); at += tiepoint_size) {
      geo.tiepoints[at] -= x;
      geo.tiepoints[at + 1] -= y;
    }
  }
  if (auto& matrix = geo.transformation; matrix.size() == 16) {
    for (const int row : {0, 4, 8}) matrix[row + 3] += matrix[row] * x + matrix[row + 1] * y;
  }
  constexpr std::size_t line_offset = 2;
  constexpr std::size_t sample_offset = 3;
  if (geo.rpc.size() > sample_offset) {
    geo.rpc[line_offset] -= y;
    geo.rpc[sample_offset] -= x;
  }
  return geo;
}

// Whether coordinates name a pixel's centre, and not its corner.
bool pixel_is_point(const GeoTags& geo) { return geo.key(geo_key::raster_type) == 2; }

std::string xml_of(const pugi::xml_document& document) {
  std::ostringstream text;
  document.save(text, "  ", pugi::format_indent | pugi::format_no_declaration);
  return text.str();
}

// The inner of GDAL's two levels.
std::string escaped(const std::string& text) {
  pugi::xml_document document;
  document.append_child(pugi::node_pcdata).set_value(text.c_str());
  std::ostringstream out;
  document.first_child().print(out, "", pugi::format_raw);
  return out.str();
}

bool of_chosen_band(const GdalItem& item, const Metadata& metadata) {
  const auto samples = std::ranges::find(metadata.axes, "S", &Axis::name);
  const Interval chosen = samples == metadata.axes.end() ? Interval{0, 1} : samples->selected;
  return !item.sample || (chosen.size() == 1 && chosen.begin == item.sample);
}

}  // namespace

TiffFields geotiff_fields(const Origin& origin) {
  const GeoTags geo =
      moved(origin.metadata().tiff.geo, static_cast<double>(origin.x().indices.begin),
            static_cast<double>(origin.y().indices.begin));
  TiffFields fields{{pixel_scale_tag, tiff_doubles(geo.pixel_scale)},
                    {tiepoints_tag, tiff_doubles(geo.tiepoints)},
                    {transformation_tag, tiff_doubles(geo.transformation)},
                    {key_directory_tag, tiff_shorts(geo.key_directory)},
                    {double_params_tag, tiff_doubles(geo.double_params)},
                    {rpc_tag, tiff_doubles(geo.rpc)}};
  std::erase_if(fields, [](const auto& field) { return field.second.count == 0; });
  if (!geo.ascii_params.empty()) fields[ascii_params_tag] = tiff_text(geo.ascii_params);
  return fields;
}

bool still_holds(const GdalItem& item, const Metadata& metadata) {
  return of_chosen_band(item, metadata) && (item.role.empty() || item.role == "description") &&
         item.domain != "IMAGE_STRUCTURE" && !describes_values(item.name);
}

std::string gdal_metadata(Origin& origin) {
  const Metadata& input = origin.metadata();
  std::vector<GdalItem> items;
  std::ranges::copy_if(input.tiff.gdal, std::back_inserter(items),
                       [&](const GdalItem& item) { return still_holds(item, input); });
  // These count pixels from the corner of the whole image.
  const auto in_pixels = [](const GdalItem& item) {
    return item.domain == "RPC" || item.domain == "GEOLOCATION";
  };
  if (origin.cropped() && std::erase_if(items, in_pixels) > 0) {
    origin.leave_out("GDAL's RPC and GEOLOCATION items, which do not fit the region");
  }
  const auto& [scale, offset, unit] = origin.values();
  if (scale || offset) {
    items.push_back({"OFFSET", fmt::format("{}", offset.value_or(0)), 0, "offset"});
    items.push_back({"SCALE", fmt::format("{}", scale.value_or(1)), 0, "scale"});
  }
  if (!unit.empty()) items.push_back({"UNITTYPE", escaped(unit), 0, "unittype"});
  if (items.empty()) return {};

  pugi::xml_document document;
  pugi::xml_node root = document.append_child("GDALMetadata");
  for (const GdalItem& item : items) {
    pugi::xml_node node = root.append_child("Item");
    node.append_attribute("name") = item.name.c_str();
    if (item.sample) node.append_attribute("sample") = 0;
    if (!item.role.empty()) node.append_attribute("role") = item.role.c_str();
    if (!item.domain.empty()) node.append_attribute("domain") = item.domain.c_str();
    node.text() = item.value.c_str();
  }
  return xml_of(document);
}

std::optional<std::pair<double, double>> first_pixel_on_map(const GeoTags& geo) {
  const double centre = pixel_is_point(geo) ? 0 : 0.5;
  const GeoTags there = moved(geo, centre, centre);
  if (north_up(geo)) {
    const std::vector<double>& tie = there.tiepoints;
    return {{tie[3] - tie[0] * geo.pixel_scale[0], tie[4] + tie[1] * geo.pixel_scale[1]}};
  }
  const std::vector<double>& matrix = there.transformation;
  if (matrix.size() == 16 && matrix[1] == 0 && matrix[4] == 0) return {{matrix[3], matrix[7]}};
  return std::nullopt;
}

}  // namespace halotile
