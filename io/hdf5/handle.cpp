#include "io/hdf5/handle.hpp"

#include "engine/error.hpp"

namespace halotile {
namespace {

std::recursive_mutex& hdf5_mutex() {
  static std::recursive_mutex mutex;
  return mutex;
}

herr_t keep_innermost(unsigned depth, const H5E_error2_t* error, void* cause) {
  if (depth == 0 && error->desc != nullptr) *static_cast<std::string*>(cause) = error->desc;
  return 0;
}

}  // namespace

Hdf5Lock::Hdf5Lock() : guard_(hdf5_mutex()) {
  H5Eget_auto2(H5E_DEFAULT, &printer_, &printer_data_);
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
}

Hdf5Lock::~Hdf5Lock() { H5Eset_auto2(H5E_DEFAULT, printer_, printer_data_); }

void hdf5_fail(std::string_view what) {
  std::string cause;
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_UPWARD, keep_innermost, &cause);
  // A failed system call comes with a page of details, of which one part is for users.
  constexpr std::string_view system_message = "error message = '";
  if (const auto at = cause.find(system_message); at != std::string::npos) {
    const auto begin = at + system_message.size();
    cause = cause.substr(begin, cause.find('\'', begin) - begin);
  }
  if (cause.empty()) throw Error("{}", what);
  throw Error("{} ({})", what, cause);
}

Hdf5Id::~Hdf5Id() {
  if (!valid()) return;
  const Hdf5Lock lock;
  H5Idec_ref(id_);
}

Hdf5Id hdf5_file_access() {
  Hdf5Id access(H5Pcreate(H5P_FILE_ACCESS), "cannot start HDF5");
  H5Pset_file_locking(access, false, true);
  return access;
}

Hdf5Id open_hdf5_for_reading(const std::filesystem::path& path) {
  return {H5Fopen(path.c_str(), H5F_ACC_RDONLY, hdf5_file_access()),
          path.string() + ": cannot open the HDF5 file"};
}

}  // namespace halotile
