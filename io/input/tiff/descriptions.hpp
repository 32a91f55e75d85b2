#pragma once

#include "io/input/tiff/series.hpp"

// The structures that programs keep in a TIFF's description and tags.
namespace halotile {

// T, Z and C, or one unnamed axis. Nothing if the description is not ImageJ's.
std::optional<std::vector<Axis>> imagej_axes(std::string_view description);
// Adds ImageJ's properties, texts and calibration. The axes and the resolution must be there.
void add_imagej(const std::string& description, const std::vector<std::uint32_t>& sizes,
                const std::vector<std::uint8_t>& bytes, Metadata& metadata);

// One for each image of the first page's OME-XML. None if there is none, or none that fits.
std::vector<TiffSeries> ome_series(const std::vector<TiffPage>& pages,
                                   std::vector<std::string>& notes);
void add_ome(const std::string& xml, Index image, Metadata& metadata);

// tifffile's JSON.
struct ShapedDescription {
  std::vector<Axis> outer_axes;
  bool truncated = false;  // one page stands for all frames
  std::string text;
};
std::optional<ShapedDescription> parse_shaped(std::string_view description, const PageKind& kind);

// Adds all that the tags of the current directory say. The axes must be there.
void add_tags(const TiffHandle& tiff, Metadata& metadata);

}  // namespace halotile
