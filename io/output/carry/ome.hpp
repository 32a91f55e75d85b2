#pragma once

#include "io/output/carry/origin.hpp"

namespace halotile {

// The input's OME-XML, edited to describe the output: its one image, planes, size and type.
std::string ome_description(Origin& origin, const OmeMetadata& ome);

}  // namespace halotile
