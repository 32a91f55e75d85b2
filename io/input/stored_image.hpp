#pragma once

#include <nlohmann/json_fwd.hpp>

#include "io/input/storage.hpp"

namespace halotile {

// All of an image or stack as its file holds it, before frames and a channel are chosen.
struct StoredImage {
  ImageName name;
  Metadata metadata;  // with every axis whole
  std::shared_ptr<Storage> storage;
  std::vector<InputFile> files;
  std::vector<std::string> notes;
  // For people: "tiles of 256x256", "deflate, predictor 2".
  std::string layout;
  std::string codec = "none";
  // If set, uint8 planes of the same shape that are not 0 where a pixel is nodata.
  std::shared_ptr<Storage> mask;
};

// One line of the table of formats. The functions throw Errors that name the file.
struct InputFormat {
  Format format = Format::other;
  std::string_view name;
  bool (*recognizes)(const SourceFile& file);
  StoredImage (*open)(const ImageName& name, const std::shared_ptr<const SourceFile>& file,
                      const InputOptions& options);
  // Adds the images of a file that may hold several. Gives whether `open` would take one of them.
  bool (*list)(const ImageName& name, const InputOptions& options, nlohmann::ordered_json& into);
};

// The format in which a file is to be read under these options.
const InputFormat& input_format(const ImageName& name, const SourceFile& file,
                                const InputOptions& options);

// Applies the options' frames, channel and nodata.
Input select_from(StoredImage image, const InputOptions& options);

Axis whole_axis(Axis::Role role, Index size, std::string name = {});

// The axes of a dataset or an array of this shape. Throws as `check_size` does.
std::vector<Axis> array_axes(const std::string& name, const std::vector<Index>& shape,
                             const InputOptions& options);

// Throws an Error if there are no pixels, or more than the limits.
void check_size(const std::string& name, const std::vector<Axis>& axes);

// "640x480", or with further axes "640x480x10": the innermost comes first.
std::string size_text(const std::vector<Index>& shape);

}  // namespace halotile
