#pragma once

#include <string_view>

namespace halotile {

// The definition of NETWORK for median.cl: minima and maxima that give the medians of `rows` square
// windows below each other. The text lives as long as the process.
std::string_view median_network(int size, int rows);

}  // namespace halotile
