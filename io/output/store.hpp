#pragma once

#include <functional>
#include <memory>
#include <string>

#include "io/output/container.hpp"
#include "io/output/hidden_files.hpp"
#include "io/output/progress.hpp"

namespace halotile {

// Where one writer's pixels wait for the commit: in the partial file itself, or in a spool.
class Store {
 public:
  virtual ~Store() = default;

  virtual Shape block() const = 0;
  // All that decides where and how pixels are stored, beyond the spec.
  virtual std::string layout() const = 0;
  // Whether the pixels outlive the process, so that a journal is of use.
  virtual bool persistent() const { return true; }
  // The disk space that the whole output takes until it is committed, as well as it is known.
  virtual Index space_needed() const = 0;

  // Keeps of what the journals list only that which the files still bear out.
  virtual void check(Progress& progress) = 0;
  // Prepares hidden files that hold no earlier work.
  virtual void start() {}
  virtual void share() {}
  virtual void write_through(const WriteAt& /*write*/, const std::function<void()>& /*flush*/) {}

  // From several threads at once. Gives what a journal has to note of it.
  virtual Progress write(const PixelView& pixels) = 0;
  // Hands all writes so far to the kernel, or on to the disk.
  virtual void flush(bool sync) = 0;
  // Some of what was written may be gone, and there is no telling what.
  virtual bool damaged() const = 0;

  virtual std::vector<Box> missing(const Progress& progress) const = 0;
  // Makes the partial file whole, when nothing is missing. False if `keep_going` stopped it.
  virtual bool finish(const Progress& progress, const std::function<bool()>& keep_going) = 0;
};

// The arguments outlive the store.
std::unique_ptr<Store> make_plain_store(const OutputSpec& spec, const Container& container,
                                        HiddenFiles& hidden);
std::unique_ptr<Store> make_spool_store(const OutputSpec& spec, const Container& container,
                                        HiddenFiles& hidden, Index writer);

}  // namespace halotile
