#include "apps/mpi/shared_file.hpp"

#include <mpi.h>

#include <array>
#include <mutex>

namespace halotile {
namespace {

class SharedFile {
 public:
  SharedFile(const std::filesystem::path& path, std::filesystem::path output)
      : output_(std::move(output)) {
    check(MPI_File_open(MPI_COMM_SELF, path.c_str(), MPI_MODE_WRONLY, MPI_INFO_NULL, &file_));
  }
  SharedFile(const SharedFile&) = delete;
  SharedFile& operator=(const SharedFile&) = delete;
  ~SharedFile() { MPI_File_close(&file_); }

  void write_at(std::span<const std::byte> bytes, Index offset) {
    const std::scoped_lock lock(mutex_);
    while (!bytes.empty()) {
      const auto count = static_cast<int>(std::min<std::size_t>(bytes.size(), 1 << 30));
      MPI_Status status{};
      check(MPI_File_write_at(file_, offset, bytes.data(), count, MPI_BYTE, &status));
      int written = 0;
      MPI_Get_count(&status, MPI_BYTE, &written);
      // Open MPI reports a failed write as a short one.
      if (written <= 0 || written > count) check(MPI_ERR_IO);
      bytes = bytes.subspan(written);
      offset += written;
    }
  }

  void sync() {
    const std::scoped_lock lock(mutex_);
    check(MPI_File_sync(file_));
  }

 private:
  void check(int code) const {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw Error("{}: cannot write through MPI-IO: {}", output_.string(), text.data());
  }

  std::filesystem::path output_;
  std::mutex mutex_;  // Open MPI keeps the state of a write in the file's handle
  MPI_File file_ = MPI_FILE_NULL;
};

}  // namespace

void write_through_mpi(OutputWriter& writer, const OutputSpec& spec) {
  if (spec.compression != Compression::none) return;
  const auto file = std::make_shared<SharedFile>(writer.partial_path(), spec.name.path);
  writer.write_through(
      [file](std::span<const std::byte> bytes, Index offset) { file->write_at(bytes, offset); },
      [file, sync = spec.sync] {
        if (sync) file->sync();
      });
}

}  // namespace halotile
