#include "io/input/hdf5/objects.hpp"

#include <fmt/format.h>

#include <set>
#include <sstream>

#include "engine/error.hpp"
#include "io/hdf5/values.hpp"
#include "io/input/hdf5/dataset.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr int deepest_group = 64;
constexpr Index most_links = 100'000;

std::string joined(const std::string& group, const std::string& name) {
  return name.starts_with('/') ? name : group + (group.ends_with('/') ? "" : "/") + name;
}

struct Traversal {
  std::vector<fs::path>& files;
  std::string last_target;
};

herr_t note_external_link(const char* parent_file, const char* /*parent_group*/, const char* file,
                          const char* object, unsigned* /*flags*/, hid_t /*access*/, void* data) {
  auto& traversal = *static_cast<Traversal*>(data);
  traversal.files.emplace_back(parent_file);
  traversal.last_target = fmt::format("{}:{}", file, object);
  return 0;
}

bool is_image(hid_t dataset, const std::vector<Index>& shape) {
  const std::string role = read_text_attribute(dataset, "CLASS");
  return shape.size() >= 2 && std::ranges::min(shape) > 0 && std::ranges::max(shape) > 1 &&
         number_type(Hdf5Id(H5Dget_type(dataset))) && role != "DIMENSION_SCALE" &&
         role != "PALETTE" && read_text_attribute(dataset, "MATLAB_class") != "char";
}

class Walk {
 public:
  explicit Walk(const std::string& name) : name_(name) {}

  void visit(hid_t parent, const std::string& link, const std::string& path, int depth) {
    if (depth > deepest_group || ++links_ > most_links) {
      throw Error(
          "{}: it has groups more than {} deep or more than {} links; name the dataset, as in "
          "{}:/entry/data",
          name_, deepest_group, most_links, name_);
    }
    const Hdf5Id object(H5Oopen(parent, link.c_str(), H5P_DEFAULT));
    H5G_stat_t status{};
    if (!object.valid() || H5Gget_objinfo(object, ".", true, &status) < 0)
      return contents_.broken_links.push_back(path);
    // A linked file gets a new number each time that it is opened, so it is known by its name.
    std::error_code ignored;
    const fs::path file = file_of(object);
    if (file != last_file_) last_real_file_ = fs::canonical(last_file_ = file, ignored);
    if (!seen_.emplace(last_real_file_.string(), status.objno[0]).second) return;
    if (status.type == H5G_DATASET) add_dataset(object, path);
    if (status.type != H5G_GROUP) return;
    std::vector<std::string> names;
    const auto add_name = [](hid_t, const char* name, const H5L_info_t*, void* list) {
      static_cast<std::vector<std::string>*>(list)->emplace_back(name);
      return 0;
    };
    hdf5_check(H5Literate(object, H5_INDEX_NAME, H5_ITER_INC, nullptr, add_name, &names),
               fmt::format("{}: cannot list {}", name_, path));
    for (const std::string& member : names) {
      if (member != "#refs#")
        visit(object, member, joined(path, member), depth + 1);  // MATLAB's cells
    }
  }

  Contents finish() && {
    for (DatasetEntry& entry : contents_.datasets)
      entry.is_image &= !coordinates_.contains(entry.path);
    return std::move(contents_);
  }

 private:
  void add_dataset(hid_t dataset, const std::string& path) {
    const std::vector<Index> shape = shape_of(dataset);
    const std::optional<SampleType> type = number_type(Hdf5Id(H5Dget_type(dataset)));
    contents_.datasets.push_back(
        {path, shape, type ? type->name() : "other", is_image(dataset, shape)});
    // Latitudes, longitudes and the bounds of cells may have two axes too.
    std::istringstream names(read_text_attribute(dataset, "coordinates") + " " +
                             read_text_attribute(dataset, "bounds"));
    for (std::string name; names >> name;) coordinates_.insert(joined(parent_of(path), name));
  }

  const std::string& name_;
  Index links_ = 0;
  fs::path last_file_;
  fs::path last_real_file_;
  std::set<std::pair<std::string, unsigned long>> seen_;
  std::set<std::string> coordinates_;
  Contents contents_;
};

// Follows `default` from group to group, and then `signal`. Empty if there is no such path.
std::string nexus_default(hid_t file, std::string path) {
  for (int depth = 0; depth < deepest_group; ++depth) {
    const Hdf5Id group(H5Gopen2(file, path.c_str(), H5P_DEFAULT));
    if (!group.valid()) break;
    if (const std::string signal = read_text_attribute(group, "signal"); !signal.empty())
      return joined(path, signal);
    const std::string next = read_text_attribute(group, "default");
    if (next.empty()) break;
    path = joined(path, next);
  }
  return {};
}

}  // namespace

fs::path file_of(hid_t object) {
  std::string name(std::max<ssize_t>(H5Fget_name(object, nullptr, 0), 0), '\0');
  H5Fget_name(object, name.data(), name.size() + 1);
  return name;
}

std::vector<Index> shape_of(hid_t dataset) { return hdf5_shape(Hdf5Id(H5Dget_space(dataset))); }

std::string parent_of(const std::string& path) { return fs::path(path).parent_path(); }

Hdf5Id dataset_if_there(hid_t location, const std::string& path) {
  return Hdf5Id(H5Dopen2(location, path.c_str(), H5P_DEFAULT));
}

Hdf5Id open_object(hid_t file, const std::string& path, const std::string& name,
                   std::vector<fs::path>& files) {
  Traversal traversal{files};
  const Hdf5Id access(H5Pcreate(H5P_LINK_ACCESS));
  H5Pset_elink_cb(access, note_external_link, &traversal);
  Hdf5Id object(H5Oopen(file, path.c_str(), access));
  if (!object.valid()) {
    hdf5_fail(traversal.last_target.empty()
                  ? fmt::format("{}: it has no dataset {}; `halotile info` lists those that it has",
                                name, path)
                  : fmt::format("{}: {} is a link to {}, which cannot be opened", name, path,
                                traversal.last_target));
  }
  files.push_back(file_of(object));
  return object;
}

Contents list_contents(hid_t file, const std::string& group, const std::string& name) {
  Walk walk(name);
  walk.visit(file, group, group, 0);
  return std::move(walk).finish();
}

std::string find_image(hid_t file, const std::string& path, const std::string& name) {
  std::vector<fs::path> passed;
  if (H5Iget_type(open_object(file, path, name, passed)) == H5I_DATASET) return path;
  if (std::string signal = nexus_default(file, path); !signal.empty()) {
    const Hdf5Id object = open_object(file, signal, name, passed);
    if (H5Iget_type(object) == H5I_DATASET && is_image(object, shape_of(object))) return signal;
  }
  Contents contents = list_contents(file, path, name);
  std::vector<DatasetEntry>& images = contents.datasets;
  std::erase_if(images, [](const DatasetEntry& entry) { return !entry.is_image; });
  // A broken link may well be the image that was meant.
  if (images.size() == 1 && contents.broken_links.empty()) return images[0].path;
  if (images.empty() && !contents.broken_links.empty())
    open_object(file, contents.broken_links[0], name, passed);
  if (images.empty())
    throw Error("{}: it has no dataset of numbers with two or more axes in {}", name, path);

  constexpr std::size_t most_listed = 8;
  std::vector<std::string> listed;
  listed.reserve(images.size());
  for (const DatasetEntry& image : images)
    listed.push_back(fmt::format("{} ({})", image.path, size_text(image.shape)));
  for (const std::string& link : contents.broken_links) listed.push_back(link + " (a broken link)");
  const std::size_t more = listed.size() - std::min(listed.size(), most_listed);
  listed.resize(listed.size() - more);
  throw Error("{}: name one of its datasets, as in {}:{}\nIt has {}{}", name, name, images[0].path,
              fmt::join(listed, ", "),
              more > 0 ? fmt::format(" and {} more, which `halotile info` lists", more) : "");
}

}  // namespace halotile
