#include <fmt/format.h>

#include <cmath>

#include "engine/error.hpp"
#include "engine/text.hpp"
#include "io/input/tiff/descriptions.hpp"
#include "io/xml.hpp"

namespace halotile {
namespace {

void set_steps(Metadata& metadata, double x, double y, const std::string& unit) {
  for (Axis& axis : metadata.axes) {
    if (axis.role != Axis::Role::x && axis.role != Axis::Role::y) continue;
    axis.step = axis.role == Axis::Role::x ? x : y;
    axis.unit = unit;
  }
}

void add_resolution(const TiffHandle& tiff, Metadata& metadata) {
  const float x = tiff.scalar<float>(TIFFTAG_XRESOLUTION).value_or(0);
  const float y = tiff.scalar<float>(TIFFTAG_YRESOLUTION).value_or(x);
  if (!(x > 0 && y > 0)) return;
  const std::uint16_t unit =
      tiff.scalar<std::uint16_t>(TIFFTAG_RESOLUTIONUNIT).value_or(RESUNIT_INCH);
  // libtiff rounds the fraction to float32, whose shortest digits are most likely what was meant.
  const auto meant = [](float value) { return leading_number(fmt::to_string(value)).value(); };
  metadata.tiff.resolution = {meant(x), meant(y), unit};
  // Programs that know no pixel size write 72 or 1 pixels an inch.
  if (unit == RESUNIT_INCH && (x == 72 || x == 1)) return;
  set_steps(metadata, 1 / meant(x), 1 / meant(y),
            unit == RESUNIT_INCH         ? "inch"
            : unit == RESUNIT_CENTIMETER ? "cm"
                                         : "");
}

std::string map_unit(const GeoTags& geo) {
  constexpr std::uint16_t metre = 9001;
  constexpr std::uint16_t foot = 9002;
  constexpr std::uint16_t degree = 9102;
  const auto linear = geo.key(geo_key::linear_unit);
  if (linear || geo.key(geo_key::projected_system))
    return linear == metre ? "m" : linear == foot ? "ft" : "";
  return geo.key(geo_key::angular_unit) == degree ? "degree" : "";
}

void add_georeferencing(const TiffHandle& tiff, Metadata& metadata) {
  const GeoTags& geo = metadata.tiff.geo = {tiff.array<double>(tiff_tag::pixel_scale),
                                            tiff.array<double>(tiff_tag::tiepoints),
                                            tiff.array<double>(tiff_tag::transformation),
                                            tiff.array<std::uint16_t>(tiff_tag::geo_key_directory),
                                            tiff.array<double>(tiff_tag::geo_double_params),
                                            tiff.text(tiff_tag::geo_ascii_params),
                                            tiff.array<double>(tiff_tag::rpc)};
  const std::vector<double>& matrix = geo.transformation;
  if (geo.pixel_scale.size() >= 2) {
    set_steps(metadata, geo.pixel_scale[0], -geo.pixel_scale[1], map_unit(geo));
  } else if (matrix.size() == 16 && matrix[1] == 0 && matrix[4] == 0) {
    set_steps(metadata, matrix[0], matrix[5], map_unit(geo));
  }
}

void add_gdal(const TiffHandle& tiff, Metadata& metadata) {
  std::string text = tiff.text(tiff_tag::gdal_nodata);
  std::ranges::replace(text, ',', '.');  // as old versions wrote it in some countries
  if (const std::optional<double> value = leading_number(text))
    metadata.nodata = {text.find('#') == text.npos ? *value : NAN};  // "1.#QNAN"
  pugi::xml_document document;
  document.load_string(tiff.text(tiff_tag::gdal_metadata).c_str());
  for (const pugi::xml_node item : children(document.document_element(), "Item")) {
    const pugi::xml_attribute sample = item.attribute("sample");
    metadata.tiff.gdal.push_back(
        {item.attribute("name").value(), item.child_value(),
         sample.empty() ? std::nullopt : std::optional<Index>(sample.as_llong()),
         item.attribute("role").value(), item.attribute("domain").value()});
  }
}

}  // namespace

void add_tags(const TiffHandle& tiff, Metadata& metadata) {
  add_resolution(tiff, metadata);
  add_georeferencing(tiff, metadata);
  add_gdal(tiff, metadata);
  metadata.tiff.orientation = tiff.scalar<std::uint16_t>(TIFFTAG_ORIENTATION);
  for (const std::uint32_t tag :
       {TIFFTAG_ARTIST, TIFFTAG_COPYRIGHT, TIFFTAG_DATETIME, TIFFTAG_DOCUMENTNAME,
        TIFFTAG_HOSTCOMPUTER, TIFFTAG_MAKE, TIFFTAG_MODEL, TIFFTAG_PAGENAME}) {
    if (std::string text = tiff.text(tag); !text.empty())
      metadata.tiff.texts.emplace_back(tag, std::move(text));
  }
}

}  // namespace halotile
