#pragma once

#include <optional>
#include <string>
#include <vector>

#include "engine/opencl/api.hpp"

// Everything that is done for the sake of one driver or another.
namespace halotile::quirks {

// Loads the drivers, once, and gives the devices of all platforms.
const std::vector<cl::Device>& start_opencl(std::optional<int> threads);

// "0000:3b:00.0", or empty.
std::string pci_address(const cl::Device& device);

// The same text for one piece of hardware under any platform, or empty if it cannot be told.
std::string hardware_identity(const cl::Device& device);

std::string build_options(const cl::Device& device);

// Whether to keep built programs on disk. Not for a driver that does it as well by itself.
bool wants_binary_cache(const cl::Device& device);

}  // namespace halotile::quirks
