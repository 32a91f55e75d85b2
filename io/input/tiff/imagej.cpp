#include <cmath>
#include <nlohmann/json.hpp>

#include "engine/error.hpp"
#include "engine/text.hpp"
#include "io/input/tiff/descriptions.hpp"

namespace halotile {
namespace {

ImageJMetadata parse_properties(std::string_view description) {
  ImageJMetadata imagej;
  while (!description.empty()) {
    const std::string_view line = description.substr(0, description.find_first_of("\r\n"));
    if (const std::size_t equals = line.find('='); equals != line.npos) {
      imagej.properties.emplace_back(line.substr(0, equals), line.substr(equals + 1));
    }
    description.remove_prefix(std::min(line.size() + 1, description.size()));
  }
  return imagej;
}

std::optional<double> number(const ImageJMetadata& imagej, std::string_view key) {
  const std::optional<double> value = leading_number(imagej.property(key));
  return value && std::isfinite(*value) ? value : std::nullopt;
}

// Java's escapes, such as \u00B5, are JSON's too.
std::string unescaped(const std::string& text) {
  const nlohmann::json json = nlohmann::json::parse('"' + text + '"', nullptr, false);
  return json.is_string() ? json.get<std::string>() : text;
}

std::string from_utf16(std::span<const std::uint8_t> bytes, bool big_endian) {
  std::string escapes;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    escapes += fmt::format("\\u{:02x}{:02x}", bytes[i + (big_endian ? 0 : 1)],
                           bytes[i + (big_endian ? 1 : 0)]);
  }
  return unescaped(escapes);
}

// A header lists the kind and the count of the pieces that follow it.
void add_texts(std::span<const std::uint32_t> sizes, std::span<const std::uint8_t> bytes,
               ImageJMetadata& imagej) {
  if (sizes.empty() || sizes[0] < 4 || sizes[0] > bytes.size()) return;
  const bool big_endian = bytes[0] == 'I';
  const std::span header = bytes.first(sizes[0]);
  const auto word = [&](std::size_t at) {
    std::uint32_t value = 0;
    std::memcpy(&value, &header[at], sizeof value);
    return big_endian ? byte_swapped(value) : value;
  };
  constexpr std::uint32_t info = 0x696E666F;
  constexpr std::uint32_t label = 0x6C61626C;
  for (std::size_t at = 4; at + 8 <= header.size(); at += 8) {
    for (std::uint32_t i = 0; i < word(at + 4); ++i) {
      bytes = bytes.subspan(sizes[0]);
      sizes = sizes.subspan(1);
      if (sizes.empty() || sizes[0] > bytes.size()) return;
      if (word(at) == info) imagej.info = from_utf16(bytes.first(sizes[0]), big_endian);
      if (word(at) == label) imagej.labels.push_back(from_utf16(bytes.first(sizes[0]), big_endian));
    }
  }
}

}  // namespace

std::optional<std::vector<Axis>> imagej_axes(std::string_view description) {
  if (!description.starts_with("ImageJ=") && !description.starts_with("SCIFIO="))
    return std::nullopt;
  const ImageJMetadata imagej = parse_properties(description);
  const auto count = [&](std::string_view key) {
    return std::clamp(std::floor(number(imagej, key).value_or(1)), 1.0, 0x1p40);
  };
  const auto axis = [&](std::string_view key, const char* name) {
    return whole_axis(Axis::Role::outer, static_cast<Index>(count(key)), name);
  };
  const bool counted = number(imagej, "images").has_value();
  if (counted && count("frames") * count("slices") * count("channels") != count("images"))
    return std::vector{axis("images", "")};
  return std::vector{axis("frames", "T"), axis("slices", "Z"), axis("channels", "C")};
}

void add_imagej(const std::string& description, const std::vector<std::uint32_t>& sizes,
                const std::vector<std::uint8_t>& bytes, Metadata& metadata) {
  ImageJMetadata& imagej = metadata.tiff.imagej.emplace(parse_properties(description));
  add_texts(sizes, bytes, imagej);
  const auto unit = [&](std::string_view key, const std::string& implied) {
    return imagej.property(key).empty() ? implied : unescaped(imagej.property(key));
  };
  const std::string length = unit("unit", "");
  const std::optional<TiffResolution>& resolution = metadata.tiff.resolution;
  for (Axis& axis : metadata.axes) {
    const auto calibrate = [&](std::optional<double> step, const std::string& its_unit) {
      if (!step) return;
      axis.step = step;
      axis.unit = its_unit;
    };
    if (axis.name == "T") calibrate(number(imagej, "finterval"), unit("tunit", "sec"));
    if (axis.name == "Z") calibrate(number(imagej, "spacing"), unit("zunit", length));
    if (length.empty() || !resolution) continue;
    if (axis.role == Axis::Role::x) calibrate(1 / resolution->x, length);
    if (axis.role == Axis::Role::y) calibrate(1 / resolution->y, unit("yunit", length));
  }
  if (number(imagej, "cf") == 0) {  // a straight line
    metadata.value_offset = number(imagej, "c0");
    metadata.value_scale = number(imagej, "c1");
  }
  metadata.value_unit = unit("vunit", "");
}

}  // namespace halotile
