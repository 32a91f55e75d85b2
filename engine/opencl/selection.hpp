#pragma once

#include "engine/opencl/api.hpp"
#include "engine/opencl/devices.hpp"
#include "engine/threads.hpp"

// Which devices there are, and which of them `--devices` means.
namespace halotile {

struct Found {
  cl::Device device;
  DeviceInfo info;
  std::optional<Cores> share;  // of a part of a CPU
};

// GPUs come first, and one that several platforms offer comes once.
std::vector<Found> find_devices(std::optional<int> threads);

// Never empty: throws a DeviceError if nothing matches.
std::vector<Found> select(const std::vector<Found>& all, const std::string& text);

}  // namespace halotile
