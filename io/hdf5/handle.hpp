#pragma once

#include <hdf5.h>

#include <filesystem>
#include <mutex>
#include <string>
#include <string_view>
#include <utility>

namespace halotile {

// Every use of HDF5 happens under one of these, as a build of it need not be thread-safe. They
// nest. HDF5 prints no errors meanwhile.
class Hdf5Lock {
 public:
  Hdf5Lock();
  ~Hdf5Lock();
  Hdf5Lock(const Hdf5Lock&) = delete;
  Hdf5Lock& operator=(const Hdf5Lock&) = delete;

 private:
  std::lock_guard<std::recursive_mutex> guard_;
  H5E_auto2_t printer_ = nullptr;
  void* printer_data_ = nullptr;
};

// Throws an Error of `what` and the cause that HDF5 gives for the call that just failed.
[[noreturn]] void hdf5_fail(std::string_view what);

// Passes a status or a count on, unless it is negative.
template <typename Result>
Result hdf5_check(Result result, std::string_view what) {
  if (result < 0) hdf5_fail(what);
  return result;
}

// Owns an identifier of any kind. It takes the lock to release it.
class Hdf5Id {
 public:
  Hdf5Id() = default;
  // Holds nothing if the call that gave `id` failed.
  explicit Hdf5Id(hid_t id) : id_(id) {}
  // Throws if it failed.
  Hdf5Id(hid_t id, std::string_view what) : id_(hdf5_check(id, what)) {}
  Hdf5Id(Hdf5Id&& other) noexcept : id_(other.release()) {}
  Hdf5Id& operator=(Hdf5Id&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Hdf5Id();

  operator hid_t() const { return id_; }
  bool valid() const { return id_ >= 0; }
  // For a close whose failure matters.
  hid_t release() { return std::exchange(id_, H5I_INVALID_HID); }

 private:
  hid_t id_ = H5I_INVALID_HID;
};

// File access properties without file locks, which fail on some NFS and Lustre mounts.
Hdf5Id hdf5_file_access();

Hdf5Id open_hdf5_for_reading(const std::filesystem::path& path);

}  // namespace halotile
