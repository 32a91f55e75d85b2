#include <nlohmann/json.hpp>
#include <set>

#include "engine/error.hpp"
#include "io/input/hdf5/dataset.hpp"
#include "io/input/hdf5/objects.hpp"
#include "io/signatures.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

// Without doubled slashes and dots, so that one dataset has one name in records.
std::string start_of(const ImageName& name) {
  const fs::path path = ("/" / fs::path(name.dataset)).lexically_normal();
  return path.has_filename() ? path : path.parent_path();
}

StoredImage open_image(const ImageName& name, const std::shared_ptr<const SourceFile>& source,
                       const InputOptions& options) {
  const Hdf5Lock lock;
  const Hdf5Id file = open_hdf5_for_reading(name.file);
  const std::string path = find_image(file, start_of(name), source->name());
  StoredImage image{.name = {name.file, path},
                    .metadata = {.format = Format::hdf5},
                    .files = {source->identity()}};
  image.files[0].dataset = path;
  const std::string text = image.name.text();

  std::vector<fs::path> linked;
  open_object(file, path, source->name(), linked);
  // Chunks are read whole and cached outside the library.
  const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, 0, 0, 1);
  Hdf5Id dataset(H5Dopen2(file, path.c_str(), access), text + ": cannot open the dataset");
  const std::optional<SampleType> type = number_type(Hdf5Id(H5Dget_type(dataset)));
  if (!type) throw Error("{}: its elements are not integers or floats", text);
  const DatasetSources sources = check_sources(dataset, text);
  image.metadata.sample_type = *type;
  image.metadata.axes = array_axes(text, shape_of(dataset), options);

  linked.insert(linked.end(), sources.files.begin(), sources.files.end());
  std::set<fs::path> listed{fs::weakly_canonical(name.file)};
  for (const fs::path& other : linked) {
    if (other != name.file && listed.insert(fs::weakly_canonical(other)).second)
      image.files.push_back(identify_file(other));
  }
  if (sources.unmapped > 0) {
    image.notes.push_back(
        fmt::format("{} elements of the virtual dataset have no source, and read as its fill value",
                    sources.unmapped));
  }
  add_dataset_metadata(file, path, dataset, image.metadata);
  store_dataset(std::move(dataset), sources, image);
  return image;
}

bool list_datasets(const ImageName& name, const InputOptions&, nlohmann::ordered_json& into) {
  const Hdf5Lock lock;
  const Hdf5Id file = open_hdf5_for_reading(name.file);
  const std::string start = start_of(name);
  std::vector<fs::path> linked;
  if (H5Iget_type(open_object(file, start, name.file.string(), linked)) == H5I_DATASET) return true;
  const Contents contents = list_contents(file, start, name.file.string());
  into["datasets"] = nlohmann::ordered_json::array();
  for (const auto& [path, shape, type, is_image] : contents.datasets) {
    into["datasets"].push_back({{"path", path},
                                {"size", shape.empty() ? "scalar" : size_text(shape)},
                                {"type", type},
                                {"image", is_image}});
  }
  if (!contents.broken_links.empty()) into["broken_links"] = contents.broken_links;
  try {
    find_image(file, start, name.file.string());
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

extern const InputFormat hdf5_input{Format::hdf5, "HDF5", is_hdf5, open_image, list_datasets};

}  // namespace halotile
