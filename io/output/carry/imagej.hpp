#pragma once

#include "io/output/carry/origin.hpp"
#include "io/output/tiff_directory.hpp"

namespace halotile {

// One of T, Z and C for each outer axis, if a hyperstack can have them in this order.
std::optional<std::string> hyperstack_axes(const Origin& origin);

// ImageJ's way to give the units and steps of an input of another format, and its description.
// The pixel size itself belongs in the resolution tags.
ImageJMetadata imagej_calibration(const Origin& origin, std::string_view axes);

// The description, info and labels, cut and moved as the output is.
TiffFields imagej_fields(Origin& origin, const ImageJMetadata& imagej, std::string_view axes);

}  // namespace halotile
