// HDF5 reads a virtual dataset whose source is missing as fill values, so each is opened first.

#include <map>

#include "engine/error.hpp"
#include "io/input/hdf5/dataset.hpp"
#include "io/input/hdf5/objects.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_nesting = 8;

template <typename Get>
std::string text_from(Get get, hid_t creation, std::size_t index) {
  std::string text(std::max<ssize_t>(get(creation, index, nullptr, 0), 0), '\0');
  get(creation, index, text.data(), text.size() + 1);
  return text;
}

// A name may count blocks with "%b", and has "%%" for a percent sign.
std::string with_block(const std::string& pattern, Index block) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    const bool escape = pattern[i] == '%' && i + 1 < pattern.size();
    name += escape && pattern[++i] == 'b' ? std::to_string(block) : std::string(1, pattern[i]);
  }
  return name;
}

// In the order in which HDF5 looks.
fs::path locate_source(const fs::path& own, const fs::path& source) {
  if (source == ".") return own;
  const fs::path relative = source.is_absolute() ? source.filename() : source;
  std::vector<fs::path> candidates{own.parent_path() / relative, relative};
  if (const char* prefix = std::getenv("HDF5_VDS_PREFIX"))
    candidates.insert(candidates.begin(), prefix / relative);
  if (source.is_absolute()) candidates.insert(candidates.begin(), source);
  std::error_code ignored;
  const auto found = std::ranges::find_if(
      candidates, [&](const fs::path& path) { return fs::exists(path, ignored); });
  return found == candidates.end() ? own.parent_path() / source : *found;
}

class SourceCheck {
 public:
  explicit SourceCheck(const std::string& name) : name_(name) {}

  void check(hid_t dataset, int depth) {
    if (depth > deepest_nesting)
      throw Error("{}: its virtual sources form a cycle, or nest more than {} deep", name_,
                  deepest_nesting);
    const Hdf5Id creation(H5Dget_create_plist(dataset),
                          name_ + ": cannot read the dataset's layout");
    for (const auto& [id, filter] : filters_of(creation)) {
      if (H5Zfilter_avail(id) > 0) continue;
      throw Error(
          "{}: it needs the HDF5 filter plugin {} ({}), which is not installed; set "
          "HDF5_PLUGIN_PATH to a folder that has it",
          name_, id, filter);
    }
    if (sources.chunk.empty()) sources.chunk = chunk_of(creation);
    if (H5Pget_external_count(creation) > 0) {
      throw Error(
          "{}: its pixels lie in external raw files, which are not followed; read those with --raw",
          name_);
    }
    if (H5Pget_layout(creation) == H5D_VIRTUAL) check_virtual(dataset, creation, depth);
  }

  DatasetSources sources;

 private:
  void check_virtual(hid_t dataset, hid_t creation, int depth) {
    std::size_t count = 0;
    H5Pget_virtual_count(creation, &count);
    const fs::path own = file_of(dataset);
    Index mapped = 0;
    bool unlimited = false;
    for (std::size_t i = 0; i < count; ++i) {
      const std::string file = text_from(H5Pget_virtual_filename, creation, i);
      const std::string path = text_from(H5Pget_virtual_dsetname, creation, i);
      const Index points = H5Sget_select_npoints(Hdf5Id(H5Pget_virtual_vspace(creation, i)));
      unlimited |= points < 0;
      mapped += points;
      check_source(locate_source(own, with_block(file, 0)), with_block(path, 0), depth);
      // A numbered series ends where its next file or dataset is missing.
      for (Index block = 1; with_block(file + path, block) != with_block(file + path, 0); ++block) {
        const fs::path next = locate_source(own, with_block(file, block));
        std::error_code ignored;
        if (!fs::exists(next, ignored) ||
            !dataset_if_there(open_hdf5_for_reading(next), with_block(path, block)).valid())
          break;
        check_source(next, with_block(path, block), depth);
      }
    }
    if (depth == 0 && !unlimited)
      sources.unmapped =
          std::max<Index>(H5Sget_simple_extent_npoints(Hdf5Id(H5Dget_space(dataset))) - mapped, 0);
  }

  void check_source(const fs::path& file, const std::string& path, int depth) {
    const auto [entry, is_new] = checked_.emplace(std::pair(file, path), false);
    if (entry->second) return;
    Hdf5Id source;
    try {
      identify_file(file);
      source = open_object(open_hdf5_for_reading(file), path, file.string(), sources.files);
    } catch (const Error& error) {
      throw Error("{}: a source of the virtual dataset is missing: {}", name_, error.what());
    }
    check(source, is_new ? depth + 1 : deepest_nesting + 1);
    entry->second = true;
  }

  const std::string& name_;
  std::map<std::pair<fs::path, std::string>, bool> checked_;  // false while it is being checked
};

}  // namespace

std::vector<Index> chunk_of(hid_t creation) {
  if (H5Pget_layout(creation) != H5D_CHUNKED) return {};
  std::array<hsize_t, H5S_MAX_RANK> sides{};
  const int rank = std::max(H5Pget_chunk(creation, sides.size(), sides.data()), 0);
  return {sides.begin(), sides.begin() + rank};
}

std::vector<Hdf5Filter> filters_of(hid_t creation) {
  const std::map<H5Z_filter_t, std::string> names{
      {H5Z_FILTER_DEFLATE, "gzip"}, {32000, "lzf"}, {32001, "blosc"}, {32004, "lz4"},
      {32008, "bitshuffle"},        {32015, "zstd"}};
  std::vector<Hdf5Filter> filters;
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 40> name{};
    std::size_t parameters = 0;
    const H5Z_filter_t id = H5Pget_filter2(creation, i, nullptr, &parameters, nullptr, name.size(),
                                           name.data(), nullptr);
    filters.push_back({id, names.contains(id) ? names.at(id) : name.data()});
  }
  return filters;
}

DatasetSources check_sources(hid_t dataset, const std::string& name) {
  SourceCheck check(name);
  check.check(dataset, 0);
  return std::move(check.sources);
}

}  // namespace halotile
