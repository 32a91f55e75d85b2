#pragma once

#include <string>
#include <vector>

#include "io/output.hpp"
#include "io/output/tiff_directory.hpp"

namespace halotile {

// What a TIFF output holds beside its pixels and its record.
struct CarriedTiff {
  TiffFields first_page;
  TiffFields every_page;
  bool for_imagej = false;
  std::vector<std::string> notes;
};

CarriedTiff carry_to_tiff(const OutputSpec& spec);

}  // namespace halotile
