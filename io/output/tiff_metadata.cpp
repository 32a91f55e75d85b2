#include "io/output/tiff_metadata.hpp"

#include <tiff.h>

namespace halotile {

CarriedTiff carry_to_tiff(const OutputSpec& spec) {
  CarriedTiff carried;
  if (spec.declare_nodata) {
    carried.every_page[TIFFTAG_GDAL_NODATA] =
        tiff_text(spec.type == PixelType::float32 ? "nan" : std::to_string(nodata_int32));
  }
  return carried;
}

}  // namespace halotile
