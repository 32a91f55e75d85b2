#include "io/output/carry/to_tiff.hpp"

#include <tiff.h>

#include <algorithm>
#include <cmath>

#include "io/output/carry/geotiff.hpp"
#include "io/output/carry/hdf5_attributes.hpp"
#include "io/output/carry/imagej.hpp"
#include "io/output/carry/ome.hpp"
#include "io/output/carry/text.hpp"

namespace halotile {
namespace {

// Pixels per unit along an axis, if a TIFF's fraction holds that to six digits.
std::optional<double> density(const Axis& axis, double units_per_step_unit) {
  if (!calibrated(axis)) return std::nullopt;
  const double pixels = 1 / std::abs(*axis.step * units_per_step_unit);
  return pixels > 1e-9 && pixels < 1e9 && (pixels > 1e-3 || units_per_step_unit == 1)
             ? std::optional(pixels)
             : std::nullopt;
}

std::optional<TiffResolution> resolution_in_centimetres(const Metadata& input) {
  const auto along = [](const Axis& axis) {
    const auto metres = metres_per(axis.unit);
    return metres ? density(axis, *metres * 100) : std::nullopt;
  };
  const auto x = along(input.x());
  const auto y = along(input.y());
  return x && y ? std::optional(TiffResolution{*x, *y, RESUNIT_CENTIMETER}) : std::nullopt;
}

// In the input's own units, which something else has to name.
TiffResolution bare_resolution(const Metadata& input) {
  return {density(input.x(), 1).value_or(1), density(input.y(), 1).value_or(1), RESUNIT_NONE};
}

void add_resolution(TiffFields& fields, const std::optional<TiffResolution>& resolution) {
  if (!resolution) return;
  fields[TIFFTAG_XRESOLUTION] = tiff_rational(resolution->x);
  fields[TIFFTAG_YRESOLUTION] = tiff_rational(resolution->y);
  fields[TIFFTAG_RESOLUTIONUNIT] = tiff_shorts({resolution->unit});
}

// Free text, inside the shape if the pages alone do not show that, or if a reader would take the
// text for a structure.
void describe_plainly(const OutputSpec& spec, const std::string& text, bool foreign,
                      CarriedTiff& carried) {
  const bool misleading =
      foreign && (text.starts_with('{') || text.starts_with("shape=") ||
                  text.starts_with("ImageJ=") || text.find("OME>") != text.npos);
  std::vector<Index> shape = spec.outer_axes;
  const bool shaped = shape.size() > 1 || shape == std::vector<Index>{1} || misleading;
  shape.insert(shape.end(), {spec.extent.height, spec.extent.width});
  if (!shaped && text.empty()) return;
  carried.first_page[TIFFTAG_IMAGEDESCRIPTION] =
      tiff_text(shaped ? shape_description(shape, text) : text);
}

void carry_from_tiff(Origin& origin, CarriedTiff& carried) {
  const TiffMetadata& tiff = origin.metadata().tiff;
  carried.every_page.merge(geotiff_fields(origin));
  add_resolution(carried.every_page, tiff.resolution);
  if (tiff.orientation) carried.every_page[TIFFTAG_ORIENTATION] = tiff_shorts({*tiff.orientation});
  for (const auto& [tag, text] : tiff.texts) {
    if (tag != TIFFTAG_PAGENAME || !origin.planes_cut()) carried.first_page[tag] = tiff_text(text);
  }
  if (tiff.ome) {
    carried.first_page[TIFFTAG_IMAGEDESCRIPTION] = tiff_text(ome_description(origin, *tiff.ome));
  } else if (const auto axes = hyperstack_axes(origin); tiff.imagej && axes) {
    carried.first_page.merge(imagej_fields(origin, *tiff.imagej, *axes));
    carried.for_imagej = true;
  } else {
    describe_plainly(origin.spec(), origin.metadata().description, false, carried);
  }
}

void list_hdf5_losses(Origin& origin) {
  const Metadata& input = origin.metadata();
  if (input.georeferenced()) origin.leave_out("the georeferencing (grid_mapping)");
  std::vector<std::string> names;
  for (const Axis& axis : input.axes) {
    for (const Hdf5Array& array : axis.coordinates) names.push_back(array.name);
  }
  origin.leave_out("the coordinates", names);

  names = input.hdf5.left_out;
  for (const auto* attributes :
       {&input.hdf5.attributes, &input.hdf5.group_attributes, &input.hdf5.file_attributes}) {
    for (const auto& [name, value] : *attributes) {
      const bool carried = name == "units" || value.texts == std::vector{input.description};
      if (!carried && !describes_values(name) && !describes_file(name)) names.push_back(name);
    }
  }
  origin.leave_out("the HDF5 attributes", names);
}

// Plain TIFF has a pixel size in centimetres. For other units and further axes it takes ImageJ's
// description, which most programs for images read.
void carry_from_other(Origin& origin, CarriedTiff& carried) {
  const Metadata& input = origin.metadata();
  const auto metric = resolution_in_centimetres(input);
  const bool sized = calibrated(input.x()) || calibrated(input.y());
  std::vector<std::string> spaced;
  for (const KeptAxis& kept : origin.outer_axes()) {
    if (calibrated(*kept.axis))
      spaced.push_back(fmt::format("{} {}", *kept.axis->step, kept.axis->unit));
  }
  const auto axes = hyperstack_axes(origin);
  if (axes && ((sized && !metric) || !spaced.empty() || axes->size() > 1)) {
    carried.first_page.merge(imagej_fields(origin, imagej_calibration(origin, *axes), *axes));
    add_resolution(carried.every_page, bare_resolution(input));
  } else {
    describe_plainly(origin.spec(), input.description, true, carried);
    if (sized) add_resolution(carried.every_page, metric.value_or(bare_resolution(input)));
    if (sized && !metric && !input.x().unit.empty())
      origin.leave_out("the pixel size's unit", {input.x().unit});
    origin.leave_out("the steps between frames of", spaced);
  }
  list_hdf5_losses(origin);
}

}  // namespace

CarriedTiff carry_to_tiff(const OutputSpec& spec) {
  CarriedTiff carried;
  if (spec.declare_nodata) {
    carried.every_page[TIFFTAG_GDAL_NODATA] =
        tiff_text(spec.type == PixelType::float32 ? "nan" : std::to_string(nodata_int32));
  }
  if (!spec.provenance.metadata) {
    describe_plainly(spec, "", false, carried);
    return carried;
  }
  Origin origin(spec);
  if (origin.metadata().format == Format::tiff) {
    carry_from_tiff(origin, carried);
  } else {
    carry_from_other(origin, carried);
  }
  if (const std::string xml = gdal_metadata(origin); !xml.empty()) {
    carried.every_page[TIFFTAG_GDAL_METADATA] = tiff_text(xml);
  }
  carried.notes = origin.notes();
  return carried;
}

}  // namespace halotile
