#pragma once

#include <memory>
#include <string>
#include <vector>

#include "io/input/file.hpp"
#include "io/tiff/handle.hpp"

namespace halotile {

// What a page shows, whichever way it is stored. The pages of one series agree in it.
struct PageKind {
  Extent size;
  Index samples = 1;
  bool planar = false;  // each sample has strips or tiles of its own
  SampleType type;      // without its byte order

  Index planes() const { return planar ? samples : 1; }
  Index interleaved() const { return planar ? 1 : samples; }
  bool operator==(const PageKind&) const = default;
};

struct PageCoding {
  Extent block;  // of a tile or a whole strip
  bool tiled = false;
  bool big_endian = false;
  bool reversed_bits = false;  // FillOrder 2
  std::uint16_t compression = COMPRESSION_NONE;
  std::uint16_t predictor = PREDICTOR_NONE;

  bool operator==(const PageCoding&) const = default;
};

struct TiffPage {
  std::shared_ptr<const SourceFile> file;
  Index number = 0;
  Index directory = 0;  // its offset in the file
  PageKind kind;
  PageCoding coding;
  std::vector<Interval> blocks;  // the bytes of each strip or tile; empty for one that is missing
  bool auxiliary = false;        // marked as an overview or a mask
  std::string refusal;           // why its pixels cannot be read, if they cannot
  std::string description;

  Index row_bytes() const {
    return ceil_div(coding.block.width * kind.interleaved() * kind.type.bits, 8);
  }
};

TiffHandle open_tiff(const SourceFile& file, Index directory = 0);

// Every directory of the file's main chain.
std::vector<TiffPage> read_pages(const TiffHandle& tiff,
                                 const std::shared_ptr<const SourceFile>& file);

}  // namespace halotile
