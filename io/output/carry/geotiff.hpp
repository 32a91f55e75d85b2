#pragma once

#include "io/output/carry/origin.hpp"
#include "io/output/tiff_directory.hpp"

namespace halotile {

// The GeoTIFF and RPC tags, moved to the region.
TiffFields geotiff_fields(const Origin& origin);

// The XML of GDAL's metadata tag, with the values' scale and unit. Empty if there is nothing to
// say.
std::string gdal_metadata(Origin& origin);

// Whether the output still has the band that an item belongs to, and the item is still true of it.
bool still_holds(const GdalItem& item, const Metadata& metadata);

// Where the centre of the file's first pixel lies on a north-up map, as x and y.
std::optional<std::pair<double, double>> first_pixel_on_map(const GeoTags& geo);

}  // namespace halotile
