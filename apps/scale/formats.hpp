#pragma once

#include "apps/scale/scale.hpp"

// A result as text.
namespace halotile {

std::string scale_table(const ScaleResult& result);
std::string scale_json(const ScaleResult& result);
std::string scale_csv(const ScaleResult& result);
// Speed-up over the number of devices, beside the ideal.
std::string scale_svg(const ScaleResult& result);

}  // namespace halotile
