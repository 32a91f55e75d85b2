#pragma once

// Output files. The way of one output:
//
//   parse_output_name -> OutputLock -> (inspect) -> open_output -> write... -> commit
//
// Until the commit, pixels go to a hidden file beside the output, so its name never holds a part.

#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "engine/error.hpp"
#include "engine/sink.hpp"
#include "io/metadata.hpp"

namespace halotile {

class FileSystem;
class HiddenFiles;

// The machine's own. Tests pass one that fails.
FileSystem& real_file_system();

// The disk or the quota is full. The message gives the space needed. It should end a whole batch.
class DiskFullError : public Error {
 public:
  using Error::Error;
};

// A live run is writing the same output.
class OutputBusyError : public Error {
 public:
  using Error::Error;
};

enum class Compression { none, deflate, zstd };

struct OutputName {
  std::filesystem::path path;  // its extension gives the format
  std::string dataset;         // absolute, the default filled in; empty for TIFF
};

// Reads "out.tif", "out.h5" or "out.h5:/entry/data". Throws a UsageError for an unknown extension,
// and for a dataset or a compression that the format does not have. Touches no file.
OutputName parse_output_name(std::string_view text, Compression compression = Compression::none);

// What lies under an output's name.
struct ExistingOutput {
  enum class Kind {
    absent,
    foreign_tiff,
    foreign_hdf5,  // also one that cannot be opened
    other,         // any other file, an empty one too
    not_a_file,    // a folder, a device or a pipe
    ours,
    ours_extended,  // an HDF5 output that has gained other data
    ours_damaged,   // an output that has been cut short
  };
  Kind kind = Kind::absent;
  std::string record;  // of `ours` and `ours_extended`
};

// Goes by content, writes nothing, and needs no lock. Throws if the file cannot be read.
ExistingOutput inspect_output(const std::filesystem::path& path);

// The sole right to write one output, until destruction or the end of the process. Taking it
// creates missing folders and a hidden file, so skip up-to-date outputs without it, and decide
// again once it is held. If no output is opened with it, earlier progress stays and nothing else.
class OutputLock {
 public:
  // Throws an OutputBusyError at once if another run or thread holds it.
  explicit OutputLock(const std::filesystem::path& path, FileSystem& files = real_file_system());
  OutputLock(OutputLock&&) noexcept;
  OutputLock& operator=(OutputLock&&) noexcept;
  ~OutputLock();

  // What the commit would replace. The commit fails if that changes after the lock was taken.
  ExistingOutput inspect() const;

  // For `open_output`, which takes the lock over.
  std::unique_ptr<HiddenFiles> take_files() &&;

 private:
  std::unique_ptr<HiddenFiles> hidden_;
};

// Where the result comes from, which decides the metadata that it carries.
struct Provenance {
  // The input's, whose axes say which frames and channel were chosen. Null if there is no input.
  std::shared_ptr<const Metadata> metadata;
  // The place of the output's first pixel in the input's image: the corner of the region.
  Index x = 0;
  Index y = 0;
  std::optional<double> offset_gain = 1;  // the chain's
};

struct OutputSpec {
  OutputName name;
  Extent extent;
  std::vector<Index> outer_axes;  // lengths, outermost first; none for a two-dimensional output
  PixelType type = PixelType::float32;
  Compression compression = Compression::none;
  bool declare_nodata = false;
  bool sync = true;
  // Stored in the file as it is: UTF-8 without a zero byte.
  std::string record;
  // Whatever else must be equal for partial work to be continued, such as the kind of device that
  // an FFT runs on. The record, the program's version and the file's layout always must.
  std::string resume_key;
  // Compressed tiles and chunks divide this where they can. 1x1 leaves the choice free.
  Extent preferred_block{1, 1};
  Provenance provenance;

  Shape shape() const;
  Index pixel_bytes() const { return shape().volume() * bytes_per_pixel(type); }
};

// Writes all of `bytes` at an offset of the shared plain file, or throws. Threads call it at once.
using WriteAt = std::function<void(std::span<const std::byte> bytes, Index offset)>;

// A sink whose progress survives a kill. Destruction suspends it, unless it has been ended.
class OutputWriter : public Sink {
 public:
  // Notes all finished writes in the journal, durably if the output is synced.
  virtual void checkpoint() = 0;
  // Ends the work and keeps its progress for the next run, without waiting for the disk.
  virtual void suspend() noexcept = 0;

  // The hidden file that takes the pixels of an uncompressed output.
  virtual std::filesystem::path partial_path() const = 0;
  // Replaces the call that writes into it. `flush` makes those writes visible to an fsync.
  virtual void write_through(const WriteAt& write, const std::function<void()>& flush = {}) = 0;
};

// An output in the hands of the lock's owner. No write may be under way when it is ended by
// `commit`, `suspend` or `discard`; each of them releases the lock.
class Output : public OutputWriter {
 public:
  // What was still to be computed at opening, in whole blocks and in file order: `Task::parts`.
  // It is empty if an earlier run was killed just before its commit.
  virtual const std::vector<Box>& remaining() const = 0;
  // Whether some of an earlier run's work is kept.
  virtual bool resumed() const = 0;
  // For the user: what of the input's metadata is not carried, and why.
  virtual const std::vector<std::string>& notes() const = 0;

  // Lets other processes write too: send them the ticket, for `join_output`.
  virtual std::string share() = 0;

  // Completes the file, syncs it, gives it its name and syncs the folder. Throws if pixels are
  // missing. A compressed file takes a while to build: once `keep_going`, which any thread may
  // call, returns false, the output is suspended and the result is false. After an exception,
  // suspend or discard it.
  virtual bool commit(const std::function<bool()>& keep_going = {}) = 0;
  // Ends the work and leaves nothing of it.
  virtual void discard() noexcept = 0;
};

// Continues the partial work of an identical spec, or else starts afresh.
std::shared_ptr<Output> open_output(OutputLock lock, const OutputSpec& spec);

// Joins a shared output as writer 1, 2, ... with a journal and a spool of its own. The spec must
// equal the owner's. Each writer calls `checkpoint` after its last write, before the owner commits.
std::shared_ptr<OutputWriter> join_output(const OutputSpec& spec, std::string_view ticket,
                                          int writer, FileSystem& files = real_file_system());

}  // namespace halotile
