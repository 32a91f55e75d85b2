// The table of output formats, and what is decided by it.

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "io/output/carry/text.hpp"
#include "io/output/container.hpp"
#include "io/output/hdf5_container.hpp"
#include "io/output/tiff_container.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr std::array<OutputFormat, 5> formats{{
    {".tif", "", 0, true, make_tiff_container, inspect_tiff},
    {".tiff", "", 0, true, make_tiff_container, inspect_tiff},
    {".h5", "/data", 1, false, make_hdf5_container, inspect_hdf5},
    {".hdf5", "/data", 1, false, make_hdf5_container, inspect_hdf5},
    {".nxs", "/entry/data/data", 3, false, make_nexus_container, inspect_hdf5},
}};

const OutputFormat* find_format(const fs::path& path) {
  const std::string extension = lower_case(path.extension().string());
  const auto found = std::ranges::find(formats, extension, &OutputFormat::extension);
  return found == formats.end() ? nullptr : &*found;
}

// Without doubled slashes and dots, so that one dataset has one name in records.
std::string checked_dataset(const OutputName& name, const OutputFormat& format) {
  std::string dataset;
  int depth = 0;
  for (const fs::path& part : fs::path(name.dataset).relative_path()) {
    if (part.empty() || part == ".") continue;
    dataset.append("/").append(part.string());
    ++depth;
  }
  if (depth < format.least_dataset_depth) {
    throw UsageError("{}: '{}' cannot be the dataset of a {} file. Give a path like {}",
                     name.path.string(), name.dataset, format.extension, format.default_dataset);
  }
  return dataset;
}

}  // namespace

const OutputFormat& output_format(const fs::path& path) {
  if (const OutputFormat* format = find_format(path)) return *format;
  std::string known;
  for (const OutputFormat& format : formats) known += fmt::format(" {}", format.extension);
  throw UsageError("{}: an output's extension gives its format, and must be one of{}",
                   path.string(), known);
}

OutputName parse_output_name(std::string_view text, Compression compression) {
  OutputName name{text, ""};
  // A folder's name may end in a colon too, so the dataset starts after a known extension.
  for (auto colon = text.find(":/"); colon != text.npos; colon = text.find(":/", colon + 1)) {
    if (find_format(text.substr(0, colon)) != nullptr) {
      name = {text.substr(0, colon), std::string(text.substr(colon + 1))};
      break;
    }
  }
  const OutputFormat& format = output_format(name.path);
  if (format.default_dataset.empty() && !name.dataset.empty()) {
    throw UsageError("{}: a {} file has no datasets; write a .h5 file for that", text,
                     format.extension);
  }
  if (compression == Compression::zstd && !format.has_zstd) {
    throw UsageError("{}: zstd is for TIFF only; use --compress deflate", name.path.string());
  }
  name.dataset = name.dataset.empty() ? format.default_dataset : checked_dataset(name, format);
  return name;
}

ExistingOutput inspect_output(const fs::path& path) {
  using Kind = ExistingOutput::Kind;
  try {
    const fs::file_status status = fs::status(path);
    if (!fs::exists(status)) return {Kind::absent};
    if (!fs::is_regular_file(status)) return {Kind::not_a_file};
    const OutputFile file(real_file_system(), path, O_RDONLY);
    for (const OutputFormat& format : formats) {
      if (auto found = format.inspect(path, file)) return *found;
    }
    return {Kind::other};
  } catch (const std::system_error& error) {
    throw Error("{}: cannot read what is there: {}", path.string(), error.code().message());
  }
}

Index block_side(Index wanted, Index preferred) {
  constexpr Index step = 16;
  if (preferred % step != 0) return wanted;
  const auto distance = [&](Index side) {
    return std::abs(std::log(static_cast<double>(side) / static_cast<double>(wanted)));
  };
  Index best = preferred;
  for (Index side = step; side < preferred; side += step) {
    if (preferred % side == 0 && distance(side) < distance(best)) best = side;
  }
  return best;
}

}  // namespace halotile
