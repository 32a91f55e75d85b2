#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "engine/source.hpp"
#include "io/metadata.hpp"
#include "io/sample_type.hpp"

namespace halotile {

// A file, and for HDF5 perhaps a dataset in it.
struct ImageName {
  std::filesystem::path file;  // empty in ":/dataset"
  std::string dataset;         // starts with '/', or is empty

  std::string text() const {
    return dataset.empty() ? file.string() : file.string() + ":" + dataset;
  }
  bool operator==(const ImageName&) const = default;
};

// Splits "scan.h5:/entry/data". Names of files, folders and datasets may hold colons themselves, so
// this looks at what exists; relative names are looked for in `folder`, but stay relative.
ImageName parse_image_name(std::string_view text, const std::filesystem::path& folder = {});

struct ChannelChoice {
  std::optional<Index> index;  // the mean of all channels, if not set
  bool operator==(const ChannelChoice&) const = default;
};

struct NodataChoice {
  std::optional<double> value;  // "none", if not set
  bool operator==(const NodataChoice&) const = default;
};

struct RawOptions {
  Index width = 0;
  std::optional<Index> height;  // one frame of whole rows, if not set
  SampleType type;              // with its byte order
  Index offset = 0;
  bool operator==(const RawOptions&) const = default;
};

struct InputOptions {
  std::optional<Interval> frames;  // on the outermost axis that `channel` leaves
  std::optional<ChannelChoice> channel;
  std::optional<Index> series;
  std::optional<NodataChoice> nodata;  // the file's own, if not set
  std::optional<RawOptions> raw;
  // Reading an integer beyond +-2^24, which float32 would change, is an error that names the pixel.
  bool exact_integers = false;
  // For checking an output: int32 samples stay int32, and the last two axes are always the image.
  bool as_result = false;
};

// A file as it was when it was opened.
struct InputFile {
  std::filesystem::path path;  // as given, or as a link led to it
  std::string dataset;         // the one that is read from it, if any
  Index size = 0;
  Index mtime_ns = 0;
  bool operator==(const InputFile&) const = default;
};

// The size and time of a file as it is now. Throws an Error if it is no regular file.
InputFile identify_file(const std::filesystem::path& path);

// An image or stack, open for reading. The source has only the selected frames and channel.
struct Input {
  ImageName name;  // with the dataset that was found
  std::shared_ptr<Source> source;
  Metadata metadata;
  // The named file first, then those behind external links, virtual datasets and OME planes.
  std::vector<InputFile> files;
  // What the user should be told, one line each, without the file's name. Call it when reading is
  // over: holes and a corner of zeros are found on the way. It keeps the source open.
  std::function<std::vector<std::string>()> notes;
};

// Tells the format by content. Reads headers only, and checks that all the pixels are there.
// Any fault, a channel or frame that this file lacks too, is an Error that names the file.
Input open_input(const ImageName& name, const InputOptions& options = {});

// The format that the file's signature shows: TIFF, HDF5 or none. Throws if it cannot be read.
std::optional<Format> detect_format(const std::filesystem::path& file);

// An array in someone else's memory, which must outlive the source.
struct ArrayView {
  const void* data = nullptr;  // the element whose indices are all 0
  SampleType type;
  std::vector<Index> shape;    // at least two axes, read as an HDF5 dataset's are
  std::vector<Index> strides;  // in bytes, of either sign
  // Optional, of the same shape: one byte an element, not 0 where it is nodata.
  const void* mask = nullptr;
  std::vector<Index> mask_strides;
};

Input open_array(const ArrayView& array, const InputOptions& options = {});

// What a file holds, for `halotile info`. It needs no channel, series or dataset, but lists them.
// Keys are in the order in which to show them. Text from the file may be invalid UTF-8, so dump it
// with `error_handler_t::replace`.
nlohmann::ordered_json describe(const ImageName& name, const InputOptions& options = {});

}  // namespace halotile
