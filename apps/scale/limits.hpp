#pragma once

#include <filesystem>

#include "engine/run.hpp"

// Probes of what this machine can move. `input_bytes` is the size of an input pixel.
namespace halotile {

struct Limit {
  std::string name;
  double bytes_per_second = 0;
  Index bytes_per_pixel = 0;  // that cross it on the way from one uncompressed file to another
};

// Uploads and downloads of all devices at once. Nothing for devices that work in host memory.
std::vector<Limit> measure_bus(const Devices& devices, Index input_bytes);

// Bytes read plus bytes written, by all cores.
Limit measure_memory(std::optional<int> threads, Index input_bytes);

// Several files at once: written into the page cache, written durably, and read from the disk.
// Throws an Error if they cannot be written.
std::vector<Limit> measure_storage(const std::filesystem::path& folder, Index input_bytes);

}  // namespace halotile
