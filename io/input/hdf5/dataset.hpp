#pragma once

#include "io/hdf5/handle.hpp"
#include "io/input/stored_image.hpp"

// What is read of one dataset. The caller holds the Hdf5Lock.
namespace halotile {

// Nothing unless the type is an integer or a float.
std::optional<SampleType> number_type(hid_t type);

// Adds attributes, coordinates, calibration and nodata. The axes and the type must be there.
void add_dataset_metadata(hid_t file, const std::string& path, hid_t dataset, Metadata& metadata);

// What a dataset draws on beyond its own file.
struct DatasetSources {
  std::vector<std::filesystem::path> files;
  std::vector<Index> chunk;  // of a virtual dataset's first source, if that has chunks
  Index unmapped = 0;        // elements of a virtual dataset that have no source
};

// Throws an Error that starts with `name` if a source, an external file or a filter is missing.
DatasetSources check_sources(hid_t dataset, const std::string& name);

// The chunk of a dataset's creation properties, if it has one.
std::vector<Index> chunk_of(hid_t creation);

struct Hdf5Filter {
  H5Z_filter_t id;
  std::string name;
};
std::vector<Hdf5Filter> filters_of(hid_t creation);

// Sets the image's storage, layout and codec, and its type's byte order.
void store_dataset(Hdf5Id dataset, const DatasetSources& sources, StoredImage& image);

}  // namespace halotile
