#pragma once

#include <span>
#include <string>
#include <vector>

#include "io/hdf5/handle.hpp"
#include "io/output/container.hpp"

namespace halotile {

// An HDF5 file that the library builds in memory, with gaps where the pixels belong. The library
// thus never meets a full disk, from which it cannot recover, and its one lock is never held while
// pixels move. The caller holds that lock for the draft's whole life.
class Hdf5Draft {
 public:
  // `name` starts error messages.
  explicit Hdf5Draft(std::string name);
  Hdf5Draft(const Hdf5Draft&) = delete;
  Hdf5Draft& operator=(const Hdf5Draft&) = delete;
  ~Hdf5Draft();

  hid_t file() const { return file_; }

  // Leaves a gap for the chunk that starts at `corner`, and gives its offset in the file.
  Index reserve_chunk(hid_t dataset, const hsize_t* corner, Index size);

  // Closes the file, whose objects must all be closed. The result has no offsets yet.
  Placement finish();

  struct Contents;

 private:
  std::string name_;
  std::shared_ptr<Contents> contents_;
  Hdf5Id file_;
};

}  // namespace halotile
