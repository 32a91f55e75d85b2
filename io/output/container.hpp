#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/output.hpp"
#include "io/output/encoder.hpp"
#include "io/output/file.hpp"

namespace halotile {

// Where a file's pixels go, and the means to write all else that it holds.
struct Placement {
  std::vector<Index> offsets;
  Index file_size = 0;
  std::function<void(OutputFile&)> write_structure;
};

// What a format knows about one output. It neither sees pixels nor opens files.
class Container {
 public:
  virtual ~Container() = default;

  // How a compressed output is cut and encoded.
  virtual BlockCoding coding() const = 0;

  // Places blocks of these sizes, in the order of their grid. A plain output has one: all its
  // pixels in row order. Equal sizes give an equal file.
  virtual Placement place(std::span<const Index> sizes) const = 0;

  // What of the input's metadata the file lacks.
  virtual const std::vector<std::string>& notes() const = 0;
};

// A line of the table of formats.
struct OutputFormat {
  std::string_view extension;
  std::string_view default_dataset;  // empty if the format has no datasets
  int least_dataset_depth;
  bool has_zstd;
  // The spec outlives the container.
  std::unique_ptr<Container> (*make_container)(const OutputSpec& spec);
  // Nothing, if the file is not of this format.
  std::optional<ExistingOutput> (*inspect)(const std::filesystem::path&, const OutputFile&);
};

// By extension. Throws a UsageError if there is none.
const OutputFormat& output_format(const std::filesystem::path& path);

// The multiple of 16 nearest to `wanted` that divides `preferred`, if that is a multiple of 16.
Index block_side(Index wanted, Index preferred);

// The pixels of a block: enough to compress well, few enough to stay in a core's cache.
inline constexpr Index usual_block_side = 256;
inline constexpr Index usual_block_pixels = usual_block_side * usual_block_side;

// Plain pixels start on a page of their own, so that other programs can map them.
inline constexpr Index pixel_alignment = 4096;

}  // namespace halotile
