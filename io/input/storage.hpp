#pragma once

#include <functional>
#include <memory>
#include <span>

#include "io/input/conversion.hpp"
#include "io/input/file.hpp"

namespace halotile {

// Pixels that are wanted from a file. Its planes are numbered in row order over all axes before y.
struct ReadRequest {
  std::span<const Index> planes;  // one for each frame of `pixels`
  Index sample;                   // among those that lie together in a pixel
  PixelView pixels;
  const Conversion& convert;

  PixelView frame(std::size_t number) const {
    const Index frame = pixels.box.frames.begin + static_cast<Index>(number);
    return pixels.crop(on_frames(pixels.box.rect(), {frame, frame + 1}));
  }
};

// Where the samples of a file lie, and how they are got out. Several threads read at once.
class Storage {
 public:
  virtual ~Storage() = default;

  virtual void read(const ReadRequest& request) = 0;

  // As in SourceLayout and Source.
  virtual Shape chunk() const { return {1, 1, 1}; }
  virtual Index chunk_bytes() const { return 0; }
  virtual void limit_cache(Index /*bytes*/) {}

  // The chunks that were asked for and that the file does not hold.
  virtual Index holes() const { return 0; }
};

// Where a plane begins whose rows follow each other without gaps.
struct PlaneStart {
  const SourceFile* file;
  Index offset;
};

// Uncompressed planes. `locate` keeps their files open.
std::unique_ptr<Storage> plain_storage(Index width, Index samples, Index sample_bytes,
                                       std::function<PlaneStart(Index plane)> locate);

// The same for `planes` that lie end to end. Throws if the file is too short.
std::unique_ptr<Storage> plain_storage(std::shared_ptr<const SourceFile> file, Index offset,
                                       Shape planes, Index samples, Index sample_bytes);

}  // namespace halotile
