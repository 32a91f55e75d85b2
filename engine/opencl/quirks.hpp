#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/geometry.hpp"
#include "engine/opencl/api.hpp"

// Everything that is done for the sake of one driver or another.
namespace halotile::quirks {

// Sets the variables that drivers read as they load, which `start_opencl` takes back.
void set_environment(std::optional<int> threads);

// NVIDIA's driver takes a quarter of a second to list its cards, unless it is to see none.
void hide_gpus();

// Loads the drivers, once, and gives the devices of all platforms.
const std::vector<cl::Device>& start_opencl(std::optional<int> threads);

// As DeviceLimits::computes_in_slot. Such a device also works in the very memory that it is given.
bool computes_in_caller(const cl::Device& device);

// PoCL 3 keeps an entry for each size of grid that a kernel has had, and aborts when threads use
// two at once. It ignores the third dimension, so on a device that computes in its caller all
// groups go there. A program for such a device starts with `folded_grid`, which gives them their
// numbers back.
extern const std::string_view folded_grid;
cl::Event enqueue_folded(const cl::CommandQueue& queue, const cl::Kernel& kernel, Shape groups,
                         Extent group_size);

// "0000:3b:00.0", or empty.
std::string pci_address(const cl::Device& device);

// The same text for one piece of hardware under any platform, or empty if it cannot be told.
std::string hardware_identity(const cl::Device& device);

std::string build_options(const cl::Device& device);

// Whether to keep built programs on disk. Not for a driver that does it as well by itself.
bool wants_binary_cache(const cl::Device& device);

}  // namespace halotile::quirks
