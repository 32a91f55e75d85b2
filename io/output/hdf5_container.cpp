// An HDF5 output has two attributes of its own on the root group: the record, and a hash of the
// names of all that the file holds, which shows whether it has gained anything since.

#include "io/output/hdf5_container.hpp"

#include <hdf5_hl.h>
#include <xxhash.h>

#include <algorithm>
#include <array>

#include "io/hdf5/values.hpp"
#include "io/output/carry/to_hdf5.hpp"
#include "io/output/hdf5_draft.hpp"
#include "io/output/hdf5_values.hpp"
#include "io/signatures.hpp"

namespace halotile {
namespace {

constexpr const char* record_attribute = "halotile_record";
constexpr const char* contents_attribute = "halotile_contents";

// Of every link, and of the attributes of what it leads to within the file.
std::string hash_of_contents(hid_t file) {
  struct Walk {
    std::vector<std::string> names;
    std::string object = ".";

    herr_t add_attributes(hid_t root) {
      const auto add = [](hid_t /*object*/, const char* name, const H5A_info_t* /*info*/,
                          void* data) {
        Walk& walk = *static_cast<Walk*>(data);
        if (std::string_view(name) != contents_attribute) {
          walk.names.push_back(walk.object + '\0' + name);
        }
        return 0;
      };
      return H5Aiterate_by_name(root, object.c_str(), H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add,
                                this, H5P_DEFAULT);
    }
  } all;
  const auto add_link = [](hid_t root, const char* name, const H5L_info_t* link, void* data) {
    Walk& walk = *static_cast<Walk*>(data);
    walk.object = walk.names.emplace_back(name);
    return link->type == H5L_TYPE_HARD ? walk.add_attributes(root) : 0;
  };
  constexpr std::string_view what = "cannot list what the file holds";
  hdf5_check(all.add_attributes(file), what);
  hdf5_check(H5Lvisit(file, H5_INDEX_NAME, H5_ITER_NATIVE, add_link, &all), what);
  std::ranges::sort(all.names);
  XXH64_hash_t hash = 0;
  for (const std::string& name : all.names) hash = XXH64(name.data(), name.size(), hash);
  return fmt::format("{:016x}", hash);
}

hid_t stored_type(PixelType type) {
  if (type == PixelType::float32) return H5T_IEEE_F32LE;
  return type == PixelType::int32 ? H5T_STD_I32LE : H5T_STD_U16LE;
}

BlockCoding choose_coding(const OutputSpec& spec) {
  const auto [width, height] = spec.extent;
  Shape block{std::min(width, block_side(usual_block_side, spec.preferred_block.width))};
  const Index rows = usual_block_pixels / block.width;
  block.height = std::min(height, block_side(rows, spec.preferred_block.height));
  // Small frames share a chunk, unless that would straddle two axes.
  if (spec.outer_axes.size() == 1) {
    block.frames =
        std::clamp<Index>(usual_block_pixels / spec.extent.area(), 1, spec.outer_axes[0]);
  }
  return {.block = block, .prediction = Prediction::shuffle, .compression = spec.compression};
}

class Hdf5Container final : public Container {
 public:
  Hdf5Container(const OutputSpec& spec, bool nexus)
      : spec_(spec),
        what_(spec.name.path.string() + ": cannot lay out the HDF5 file"),
        coding_(choose_coding(spec)),
        shape_(spec.outer_axes) {
    shape_.insert(shape_.end(), {spec.extent.height, spec.extent.width});
    for (const auto& name : std::filesystem::path(spec.name.dataset).relative_path()) {
      path_.push_back(name);
    }
    const Hdf5Lock lock;
    carried_ = carry_to_hdf5(spec, path_, nexus);
    set_attribute(carried_.groups[0], record_attribute, hdf5_text(spec.record));
    if (spec.declare_nodata) set_attribute(carried_.attributes, "_FillValue", nodata());
  }

  BlockCoding coding() const override { return coding_; }
  const std::vector<std::string>& notes() const override { return carried_.notes; }

  Placement place(std::span<const Index> sizes) const override {
    const Hdf5Lock lock;
    Hdf5Draft draft(what_);
    std::vector<Index> offsets;
    {
      const Hdf5Id group = create_groups(draft.file());
      const Hdf5Id dataset = create_dataset(group);
      write_attributes(dataset, carried_.attributes);
      write_arrays(group, dataset);
      write_attributes(draft.file(),
                       {{contents_attribute, hdf5_text(hash_of_contents(draft.file()))}});
      offsets = spec_.compression == Compression::none
                    ? std::vector{static_cast<Index>(H5Dget_offset(dataset))}
                    : reserve_chunks(draft, dataset, sizes);
    }
    Placement placement = draft.finish();
    placement.offsets = std::move(offsets);
    return placement;
  }

 private:
  void check(herr_t status) const { hdf5_check(status, what_); }

  Hdf5Value nodata() const {
    const double value = spec_.type == PixelType::float32 ? double{nodata_float32} : nodata_int32;
    return hdf5_number(value, stored_type(spec_.type));
  }

  // Gives the innermost one.
  Hdf5Id create_groups(hid_t file) const {
    Hdf5Id group(H5Gopen2(file, "/", H5P_DEFAULT), what_);
    write_attributes(group, carried_.groups[0]);
    for (std::size_t depth = 1; depth < path_.size(); ++depth) {
      group = Hdf5Id(H5Gcreate2(group, path_[depth - 1].c_str(), hdf5_link_creation(),
                                hdf5_creation(H5P_GROUP_CREATE), H5P_DEFAULT),
                     what_);
      write_attributes(group, carried_.groups[depth]);
    }
    return group;
  }

  // A place or a size of the stack, on the dataset's axes. `outer` serves those of the frames.
  static std::vector<hsize_t> on_axes(std::vector<hsize_t> outer, Index y, Index x) {
    outer.insert(outer.end(), {static_cast<hsize_t>(y), static_cast<hsize_t>(x)});
    return outer;
  }

  Hdf5Id create_dataset(hid_t group) const {
    const Hdf5Id creation = hdf5_creation(H5P_DATASET_CREATE);
    const hid_t type = stored_type(spec_.type);
    if (spec_.declare_nodata) check(H5Pset_fill_value(creation, type, nodata().bytes.data()));
    check(H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER));
    if (spec_.compression == Compression::none) {
      check(H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY));
    } else {
      const auto chunk =
          on_axes(std::vector<hsize_t>(spec_.outer_axes.size(), coding_.block.frames),
                  coding_.block.height, coding_.block.width);
      check(H5Pset_chunk(creation, static_cast<int>(chunk.size()), chunk.data()));
      check(H5Pset_shuffle(creation));
      check(H5Pset_deflate(creation, 1));
    }
    return {H5Dcreate2(group, path_.back().c_str(), type, hdf5_space(shape_), hdf5_link_creation(),
                       creation, H5P_DEFAULT),
            what_};
  }

  void write_arrays(hid_t group, hid_t dataset) const {
    for (const Hdf5Array& companion : carried_.companions) write_array(group, companion);
    for (unsigned axis = 0; axis < carried_.dimensions.size(); ++axis) {
      const auto& [label, coordinates] = carried_.dimensions[axis];
      if (!label.empty()) check(H5DSset_label(dataset, axis, label.c_str()));
      for (const Hdf5Array& array : coordinates) {
        const Hdf5Id scale = write_array(group, array);
        const bool named = find_attribute(array.attributes, "NAME") != nullptr;
        check(H5DSset_scale(scale, named ? nullptr : array.name.c_str()));
        check(H5DSattach_scale(dataset, scale, axis));
      }
    }
  }

  std::vector<Index> reserve_chunks(Hdf5Draft& draft, hid_t dataset,
                                    std::span<const Index> sizes) const {
    const Grid grid(whole(spec_.shape()), coding_.block);
    std::vector<Index> offsets(sizes.size());
    std::vector<hsize_t> outer(spec_.outer_axes.size());
    for (Index number = 0; number < grid.size(); ++number) {
      const Box chunk = grid.piece(number);
      Index frame = chunk.frames.begin;
      for (std::size_t axis = outer.size(); axis-- > 0; frame /= spec_.outer_axes[axis]) {
        outer[axis] = frame % spec_.outer_axes[axis];
      }
      const auto corner = on_axes(outer, chunk.y.begin, chunk.x.begin);
      offsets[number] = draft.reserve_chunk(dataset, corner.data(), sizes[number]);
    }
    return offsets;
  }

  const OutputSpec& spec_;
  std::string what_;
  BlockCoding coding_;
  std::vector<Index> shape_;
  std::vector<std::string> path_;
  CarriedHdf5 carried_;
};

}  // namespace

std::unique_ptr<Container> make_hdf5_container(const OutputSpec& spec) {
  return std::make_unique<Hdf5Container>(spec, false);
}

std::unique_ptr<Container> make_nexus_container(const OutputSpec& spec) {
  return std::make_unique<Hdf5Container>(spec, true);
}

std::optional<ExistingOutput> inspect_hdf5(const std::filesystem::path& path,
                                           const OutputFile& file) {
  using Kind = ExistingOutput::Kind;
  if (!is_hdf5(file)) return std::nullopt;
  try {
    const Hdf5Lock lock;
    const Hdf5Id opened = open_hdf5_for_reading(path);
    const std::string record = read_text_attribute(opened, record_attribute);
    if (record.empty()) return ExistingOutput{Kind::foreign_hdf5};
    const bool same = read_text_attribute(opened, contents_attribute) == hash_of_contents(opened);
    return ExistingOutput{same ? Kind::ours : Kind::ours_extended, record};
  } catch (const Error&) {
    return ExistingOutput{Kind::foreign_hdf5};
  }
}

}  // namespace halotile
