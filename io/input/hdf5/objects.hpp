#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "engine/geometry.hpp"
#include "io/hdf5/handle.hpp"

// Finding things in an HDF5 file. The caller holds the Hdf5Lock.
namespace halotile {

// Opens a group or a dataset through any links, and adds the files that it passes to `files`.
// Throws an Error that starts with `name`, and names a linked file that is missing.
Hdf5Id open_object(hid_t file, const std::string& path, const std::string& name,
                   std::vector<std::filesystem::path>& files);

// Holds nothing unless `path` leads to a dataset.
Hdf5Id dataset_if_there(hid_t location, const std::string& path);

std::filesystem::path file_of(hid_t object);
std::vector<Index> shape_of(hid_t dataset);
// "/entry" of "/entry/data", and "/" of "/data".
std::string parent_of(const std::string& path);

struct DatasetEntry {
  std::string path;
  std::vector<Index> shape;
  std::string type;  // "uint16", or "other"
  bool is_image = false;
};

struct Contents {
  std::vector<DatasetEntry> datasets;  // each once, under the first of its names
  std::vector<std::string> broken_links;
};

// All below a group. Throws an Error that starts with `name` beyond the limits of depth and number.
Contents list_contents(hid_t file, const std::string& group, const std::string& name);

// The image that a path leads to: the dataset itself, or a group's NeXus default or only image.
// Throws an Error that lists the candidates.
std::string find_image(hid_t file, const std::string& path, const std::string& name);

}  // namespace halotile
