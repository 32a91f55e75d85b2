#pragma once

#include <mutex>
#include <vector>

#include "apps/job/file_list.hpp"
#include "apps/job/files.hpp"
#include "apps/job/replacing.hpp"

namespace halotile {

// An open input, with all that is needed to compute and store its result.
struct PreparedFile {
  Input input;
  BoundChain bound;
  Rect region;
  OutputSpec output;

  Index pixels() const { return region.area() * input.source->layout().shape.frames; }
  Task task(std::shared_ptr<Sink> sink, std::vector<Box> parts) const {
    return {input.source, bound.filter, std::move(sink), region, std::move(parts)};
  }
};

// A checked job with its list of files. It starts no device and writes nothing. Several threads may
// use it at once.
class Batch {
 public:
  // Throws if the job as a whole is wrong.
  explicit Batch(const Job& job);

  const Recipe& recipe() const { return recipe_; }
  const Options& options() const { return recipe_.options(); }
  const FileList& files() const { return files_; }

  // What is to become of a file's output. Throws an Error if it has to stay as it is.
  Decision decide(Index number, const ExistingOutput& existing) const;

  // The right to write a file's output, or nothing if that is up to date. `wanted` is called as
  // soon as there seems to be work. Throws as `decide` and `OutputLock` do.
  std::optional<OutputLock> claim(Index number, const std::function<void()>& wanted = {}) const;

  // Throws if a report, a trace or a plot of this name would replace an image or a file of the job.
  void check_report(const std::filesystem::path& path) const;

  // Throws if the input cannot be read or does not suit the job.
  PreparedFile prepare(Index number) const;

  // Whether this file, or another of the batch, may be filtered with an FFT.
  bool may_use_fft(const PreparedFile& file) const;

  // Throws if one of the files that were read has changed since it was opened.
  void check_unchanged(const PreparedFile& file) const;

 private:
  // Opens every input, once, to learn which files they link to.
  void find_linked_files() const;
  std::optional<std::string> why_stale(Index number, const Record& stored) const;

  Recipe recipe_;
  FileList files_;
  ProtectedFiles named_files_;  // inputs, flats, kernels and the job file
  mutable ProtectedFiles linked_files_;
  mutable std::once_flag links_found_;
};

}  // namespace halotile
