#include "io/output/hdf5_draft.hpp"

#if H5_VERSION_GE(1, 13, 0)
#include <H5FDdevelop.h>
#endif

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>

namespace halotile {

struct Hdf5Draft::Contents {
  struct Write {
    Index offset;
    std::string bytes;
  };
  std::vector<Write> writes;  // in their order, as later ones may cover earlier ones
  haddr_t size = 0;
  std::vector<std::byte> stand_in;  // given to the library in place of a chunk
  Interval last_gap;
};

namespace {

using Contents = Hdf5Draft::Contents;

// The library's part comes first, as its drivers' interface demands.
struct DriverFile {
  H5FD_t library_part;
  Contents* contents;
};

Contents& contents_of(const H5FD_t* file) {
  return *reinterpret_cast<const DriverFile*>(file)->contents;
}

H5FD_t* open_file(const char* /*name*/, unsigned /*flags*/, hid_t access, haddr_t /*largest*/) {
  auto* file = new DriverFile{{}, *static_cast<Contents* const*>(H5Pget_driver_info(access))};
  return &file->library_part;
}

// Happens only when the library has dropped something from its cache and needs it again.
herr_t read_file(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address,
                 std::size_t size, void* buffer) {
  const Interval wanted{static_cast<Index>(address), static_cast<Index>(address + size)};
  std::memset(buffer, 0, size);
  for (const auto& [offset, bytes] : contents_of(file).writes) {
    const Interval both = intersect(wanted, {offset, offset + std::ssize(bytes)});
    if (both.empty()) continue;
    std::memcpy(static_cast<char*>(buffer) + (both.begin - wanted.begin),
                &bytes[both.begin - offset], both.size());
  }
  return 0;
}

herr_t write_file(H5FD_t* file, H5FD_mem_t /*kind*/, hid_t /*transfer*/, haddr_t address,
                  std::size_t size, const void* buffer) {
  Contents& contents = contents_of(file);
  const auto offset = static_cast<Index>(address);
  if (buffer == contents.stand_in.data()) {
    contents.last_gap = {offset, offset + static_cast<Index>(size)};
  } else {
    contents.writes.push_back({offset, std::string(static_cast<const char*>(buffer), size)});
  }
  return 0;
}

H5FD_class_t driver_class() {
  H5FD_class_t driver{};
#if H5_VERSION_GE(1, 13, 2)
  driver.version = H5FD_CLASS_VERSION;
  driver.value = 511;  // from the range for drivers that are never shared
#endif
  driver.name = "halotile_draft";
  driver.maxaddr = std::numeric_limits<Index>::max();
  driver.fc_degree = H5F_CLOSE_SEMI;
  driver.fapl_size = sizeof(Contents*);
  driver.open = open_file;
  driver.close = [](H5FD_t* file) {
    delete reinterpret_cast<DriverFile*>(file);
    return 0;
  };
  driver.query = [](const H5FD_t* /*file*/, unsigned long* features) {
    *features = H5FD_FEAT_AGGREGATE_METADATA | H5FD_FEAT_ACCUMULATE_METADATA;
    return 0;
  };
  driver.get_eoa = [](const H5FD_t* file, H5FD_mem_t /*kind*/) { return contents_of(file).size; };
  driver.get_eof = driver.get_eoa;
  driver.set_eoa = [](H5FD_t* file, H5FD_mem_t /*kind*/, haddr_t size) {
    contents_of(file).size = size;
    return 0;
  };
  driver.read = read_file;
  driver.write = write_file;
  const std::array<H5FD_mem_t, H5FD_MEM_NTYPES> free_lists{H5FD_FLMAP_DICHOTOMY};
  std::ranges::copy(free_lists, driver.fl_map);
  return driver;
}

// Registered again if the program around us has closed the library meanwhile.
hid_t driver_id() {
  static hid_t id = H5I_INVALID_HID;
  if (H5Iget_type(id) != H5I_VFL) {
    const H5FD_class_t driver = driver_class();
    id = H5FDregister(&driver);
  }
  return id;
}

}  // namespace

Hdf5Draft::Hdf5Draft(std::string name)
    : name_(std::move(name)), contents_(std::make_shared<Contents>()) {
  const Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS), name_);
  Contents* const contents = contents_.get();
  hdf5_check(H5Pset_driver(access, driver_id(), static_cast<const void*>(&contents)), name_);
  // The oldest format that holds large attributes, and one that every reader knows.
  hdf5_check(H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18), name_);
  // No chunk is this large, and gaps between chunks would only cost space.
  hdf5_check(H5Pset_alignment(access, 8 * usual_block_pixels * 4, pixel_alignment), name_);
  const Hdf5Id creation(H5Pcreate(H5P_FILE_CREATE), name_);
  hdf5_check(H5Pset_obj_track_times(creation, false), name_);
  file_ = Hdf5Id(H5Fcreate("draft", H5F_ACC_TRUNC, creation, access), name_);
}

Hdf5Draft::~Hdf5Draft() = default;

Index Hdf5Draft::reserve_chunk(hid_t dataset, const hsize_t* corner, Index size) {
  Contents& contents = *contents_;
  if (std::ssize(contents.stand_in) < size) contents.stand_in.resize(size);
  contents.last_gap = {};
  hdf5_check(H5Dwrite_chunk(dataset, H5P_DEFAULT, 0, corner, size, contents.stand_in.data()),
             name_);
  if (contents.last_gap.size() != size) {
    throw Error("{}: this version of HDF5 does not say where a chunk lies", name_);
  }
  return contents.last_gap.begin;
}

Placement Hdf5Draft::finish() {
  hdf5_check(H5Fclose(file_.release()), name_);
  return {.file_size = static_cast<Index>(contents_->size),
          .write_structure = [contents = contents_](OutputFile& file) {
            for (const auto& [offset, bytes] : contents->writes)
              file.write(bytes_of(bytes), offset);
          }};
}

}  // namespace halotile
