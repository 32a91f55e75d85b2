// The table of input formats, and what is decided by it.

#include <array>

#include "engine/error.hpp"
#include "io/input/stored_image.hpp"
#include "io/signatures.hpp"

// Those that have a signature.
#define HALOTILE_INPUT_FORMATS tiff_input, hdf5_input

namespace halotile {

extern const InputFormat HALOTILE_INPUT_FORMATS, raw_input;

namespace {

const InputFormat* recognize(const SourceFile& file) {
  using Entry = std::reference_wrapper<const InputFormat>;
  for (const InputFormat& format : std::initializer_list<Entry>{HALOTILE_INPUT_FORMATS}) {
    if (format.recognizes(file)) return &format;
  }
  return nullptr;
}

// Formats that users may well try, and that would be noise if they were read as raw.
std::string_view foreign_format(const SourceFile& file) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 8> signatures{
      {{"\x89PNG", "a PNG file"},
       {"\xFF\xD8\xFF", "a JPEG file"},
       {"CDF\x01", "classic NetCDF"},
       {"CDF\x02", "classic NetCDF"},
       {"SIMPLE  =", "a FITS file"},
       {"\x93NUMPY", "a NumPy file"},
       {"\x0E\x03\x13\x01", "an HDF4 file"},
       {"MATLAB 5", "a MATLAB file before version 7.3"}}};
  for (const auto& [signature, format] : signatures) {
    if (has_signature(file, signature)) return format;
  }
  return {};
}

}  // namespace

const InputFormat& input_format(const ImageName& name, const SourceFile& file,
                                const InputOptions& options) {
  if (file.size() == 0) throw Error("{}: the file is empty", file.name());
  const InputFormat* format = recognize(file);
  // With an offset, the user has said where the pixels are, whatever comes before them.
  if (options.raw && format != nullptr && options.raw->offset == 0) {
    throw Error("{}: it is {}, whose header --raw would read as pixels; leave --raw out",
                file.name(), format->name);
  }
  if (options.raw) format = &raw_input;
  if (format == nullptr) {
    const std::string_view foreign = foreign_format(file);
    if (!foreign.empty())
      throw Error("{}: it is {}, and only TIFF, HDF5 and --raw input are read", file.name(),
                  foreign);
    throw Error("{}: it is neither TIFF nor HDF5; for headerless pixels, give --raw WIDTHxHEIGHT",
                file.name());
  }
  if (!name.dataset.empty() && format->format != Format::hdf5) {
    throw Error("{}: it is {}, which has no dataset {}", file.name(), format->name, name.dataset);
  }
  if (options.series > 0 && format->format != Format::tiff) {
    throw Error("{}: --series {}: it is {}, and only a TIFF has series", file.name(),
                *options.series, format->name);
  }
  return *format;
}

std::optional<Format> detect_format(const std::filesystem::path& file) {
  const InputFormat* format = recognize(SourceFile(file));
  return format == nullptr ? std::nullopt : std::optional(format->format);
}

Input open_input(const ImageName& name, const InputOptions& options) {
  const auto file = std::make_shared<SourceFile>(name.file);
  return select_from(input_format(name, *file, options).open(name, file, options), options);
}

}  // namespace halotile
