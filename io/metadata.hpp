#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engine/geometry.hpp"
#include "io/sample_type.hpp"

// What an input says about its pixels, as plain values. Nothing here is cut or moved yet: each axis
// says what was selected from it, and an output applies that.

namespace halotile {

// `other` has no metadata beyond what all formats share.
enum class Format { tiff, hdf5, other };

// The contents of an HDF5 attribute or small dataset. Those that hold references or sequences
// cannot be copied to another file, and are left out.
struct Hdf5Value {
  std::vector<unsigned char> type;  // from H5Tencode; `bytes` are of this very type
  std::vector<Index> shape;         // empty for a scalar, {0} for no value at all
  std::vector<std::byte> bytes;     // in row order; empty for strings of variable length
  std::vector<std::string> texts;   // the elements, if they are strings of either kind
  std::vector<double> numbers;      // the elements, if they are numbers
};

struct Hdf5Attribute {
  std::string name;
  Hdf5Value value;
};
using Hdf5Attributes = std::vector<Hdf5Attribute>;

// A dataset that belongs to the image: the coordinates of an axis, or a map projection.
struct Hdf5Array {
  std::string name;  // without its group
  Hdf5Value value;
  Hdf5Attributes attributes;  // a dimension scale's CLASS and NAME are among them
};

struct Axis {
  enum class Role {
    outer,    // counts frames
    channel,  // a pixel's samples, or a C axis that --channel was applied to: no output has it
    y,
    x,
  };

  Role role = Role::outer;
  // "T", "Z" or "C" in a hyperstack, "S" for a TIFF's samples, an HDF5 dimension's label, or empty.
  std::string name;
  Index size = 1;  // in the file
  // What --frames and --channel leave of it. The mean of the channels takes them all.
  Interval selected{0, 1};
  // The distance between neighbours, wherever the format keeps it: pixel size, slice spacing or
  // frame interval. Negative if coordinates fall along the axis, as a map's do along y.
  std::optional<double> step;
  std::string unit;  // of the step, as the file spells it; empty if it does not say
  // HDF5 dimension scales and NeXus axes: one value for each index, or one more for bin edges.
  std::vector<Hdf5Array> coordinates;
};

namespace geo_key {
inline constexpr std::uint16_t raster_type = 1025;
inline constexpr std::uint16_t geographic_system = 2048;
inline constexpr std::uint16_t angular_unit = 2054;
inline constexpr std::uint16_t projected_system = 3072;
inline constexpr std::uint16_t linear_unit = 3076;
}  // namespace geo_key

// The GeoTIFF tags as stored. Each may be empty.
struct GeoTags {
  std::vector<double> pixel_scale;
  std::vector<double> tiepoints;  // six numbers each; several of them are ground control points
  std::vector<double> transformation;
  std::vector<std::uint16_t> key_directory;
  std::vector<double> double_params;
  std::string ascii_params;
  std::vector<double> rpc;

  // The value of a key that holds one code.
  std::optional<std::uint16_t> key(std::uint16_t id) const;
  bool places_image() const {
    return !tiepoints.empty() || !transformation.empty() || !rpc.empty();
  }
};

// One <Item> of the GDAL_METADATA tag. GDAL escapes a value twice; this has one level removed, so
// writing it as XML text restores the tag.
struct GdalItem {
  std::string name;
  std::string value;
  std::optional<Index> sample;  // the band, from 0; none for the whole image
  std::string role;
  std::string domain;
};

struct TiffResolution {
  double x = 1;  // pixels per unit
  double y = 1;
  std::uint16_t unit = 2;  // TIFF's code: 1 none, 2 inch, 3 centimetre
};

struct ImageJMetadata {
  // The key=value lines of the description, in order and as stored.
  std::vector<std::pair<std::string, std::string>> properties;
  std::string info;                 // UTF-8, as are the labels
  std::vector<std::string> labels;  // one for each plane of the file, or none

  // Empty if the key is absent.
  std::string property(std::string_view key) const;
};

struct OmeMetadata {
  std::string xml;  // the whole document
  Index image = 0;  // which of its <Image> elements was read
};

struct TiffMetadata {
  GeoTags geo;
  std::vector<GdalItem> gdal;
  std::optional<TiffResolution> resolution;
  std::optional<std::uint16_t> orientation;
  // Artist, Copyright, DateTime, DocumentName, HostComputer, Make, Model and PageName, by tag.
  std::vector<std::pair<std::uint32_t, std::string>> texts;
  std::optional<ImageJMetadata> imagej;
  std::optional<OmeMetadata> ome;
};

struct Hdf5Metadata {
  Hdf5Attributes attributes;        // the dataset's, those that describe its values too
  Hdf5Attributes group_attributes;  // of the group that holds it, unless that is the root
  Hdf5Attributes file_attributes;
  // What its `grid_mapping` attribute names, and the scalars among its `coordinates`.
  std::vector<Hdf5Array> companions;
  // Attributes and coordinates that could not be taken, by name.
  std::vector<std::string> left_out;
};

struct Metadata {
  Format format = Format::other;
  SampleType sample_type;
  // Every axis, outermost first. An HDF5 dataset's are its dimensions, one for one. A TIFF or raw
  // file has no outer axis of length 1.
  std::vector<Axis> axes;

  // Free text: a TIFF description that is not a structure, or an HDF5 `long_name` or the like.
  std::string description;
  // The true value of the selected channel is stored * value_scale + value_offset, in value_unit.
  std::optional<double> value_scale;
  std::optional<double> value_offset;
  std::string value_unit;
  std::vector<double> nodata;  // what the file declares, whatever --nodata says

  TiffMetadata tiff;  // empty for other formats, as is `hdf5`
  Hdf5Metadata hdf5;

  const Axis& x() const;
  const Axis& y() const;
  // The sizes of the selected outer axes, which an output keeps. Their product is the frames.
  std::vector<Index> outer_shape() const;
  // On a map: by GeoTIFF tags, or by a `grid_mapping`.
  bool georeferenced() const;
};

}  // namespace halotile
