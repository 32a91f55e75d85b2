#include "io/output/carry/imagej.hpp"

#include <tiff.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdlib>
#include <map>
#include <set>

#include "engine/text.hpp"
#include "io/output/carry/text.hpp"

namespace halotile {
namespace {

constexpr std::uint32_t metadata_sizes_tag = 50838;
constexpr std::uint32_t metadata_tag = 50839;

// Keys that an output states anew, and the display range.
bool restated(const std::string& key) {
  static const std::set<std::string_view> keys{
      "ImageJ", "images", "channels", "slices",   "frames",  "hyperstack", "min",
      "max",    "cf",     "vunit",    "zeroclip", "xorigin", "yorigin",    "zorigin"};
  const bool coefficient = key.size() == 2 && key[0] == 'c' && std::isdigit(key[1]) != 0;
  return coefficient || keys.contains(key);
}

std::string description(Origin& origin, const ImageJMetadata& imagej, std::string_view axes) {
  const auto kept = [&](char letter) {
    const std::size_t at = axes.find(letter);
    return at == axes.npos ? Interval{0, 1} : origin.outer_axes()[at].indices;
  };
  std::string text;
  const auto add = [&](std::string_view key, const auto& value) {
    text += fmt::format("{}={}\n", key, value);
  };
  const std::string version = imagej.property("ImageJ");
  add("ImageJ", version.empty() ? "1.11a" : version);
  add("images", origin.spec().shape().frames);
  for (const auto& [letter, key] : {std::pair{'C', "channels"}, {'Z', "slices"}, {'T', "frames"}}) {
    if (kept(letter).size() > 1) add(key, kept(letter).size());
  }
  if (axes.size() > 1 || imagej.property("hyperstack") == "true") add("hyperstack", "true");
  for (const auto& [key, value] : imagej.properties) {
    if (!restated(key) && (key != "mode" || kept('C').size() > 1)) add(key, value);
  }
  // The origin is the pixel at which calibrated coordinates are 0.
  for (const auto& [key, first] : {std::pair{"xorigin", origin.x().indices.begin},
                                   {"yorigin", origin.y().indices.begin},
                                   {"zorigin", kept('Z').begin}}) {
    const double at = leading_number(imagej.property(key)).value_or(0) - static_cast<double>(first);
    if (at != 0) add(key, at);
  }
  const auto& [scale, offset, unit] = origin.values();
  if (scale || offset) {
    add("cf", 0);  // a straight line
    add("c0", offset.value_or(0));
    add("c1", scale.value_or(1));
  } else if (!imagej.property("cf").empty() && !origin.values_lost()) {
    origin.leave_out("ImageJ's calibration curve of the values");
    return text;
  }
  if (!unit.empty()) add("vunit", ascii_escaped(unit));
  return text;
}

// None for the mean of several planes.
std::vector<std::string> kept_labels(const Metadata& input,
                                     const std::vector<std::string>& labels) {
  std::vector<Index> planes{0};
  Index file_planes = 1;
  for (const Axis& axis : input.axes) {
    if (labels.empty() || axis.role == Axis::Role::y) break;
    if (axis.name == "S") continue;
    if (axis.role == Axis::Role::channel && axis.selected.size() > 1) return {};
    std::vector<Index> inner;
    for (const Index plane : planes) {
      for (Index i = axis.selected.begin; i < axis.selected.end; ++i) {
        inner.push_back(plane * axis.size + i);
      }
    }
    planes = std::move(inner);
    file_planes *= axis.size;
  }
  if (file_planes != std::ssize(labels)) return {};
  std::vector<std::string> kept(planes.size());
  std::ranges::transform(planes, kept.begin(), [&](Index plane) { return labels[plane]; });
  return kept;
}

// A header that lists each kind and its count, and then the texts. Codes of four letters are
// stored as numbers, so a little-endian file spells them backwards.
void add_texts(TiffFields& fields, const std::string& info,
               const std::vector<std::string>& labels) {
  std::string header = "JIJI";
  std::string body;
  std::vector<Index> sizes{0};
  const auto add = [&](std::string_view code, std::span<const std::string> texts) {
    header.append(code).append(tiff_long(std::ssize(texts)).bytes);
    for (const std::string& text : texts) {
      const std::u16string wide = to_utf16(text);
      sizes.push_back(2 * std::ssize(wide));
      body.append(reinterpret_cast<const char*>(wide.data()), sizes.back());
    }
  };
  if (!info.empty()) add("ofni", {&info, 1});
  if (!labels.empty()) add("lbal", labels);
  if (body.empty()) return;
  sizes[0] = std::ssize(header);
  fields[metadata_sizes_tag] = tiff_longs(sizes);
  fields[metadata_tag] = tiff_bytes(header + body);
}

}  // namespace

std::optional<std::string> hyperstack_axes(const Origin& origin) {
  static const std::map<std::string_view, char> letters{{"T", 'T'}, {"t", 'T'},      {"time", 'T'},
                                                        {"Z", 'Z'}, {"z", 'Z'},      {"C", 'C'},
                                                        {"c", 'C'}, {"channel", 'C'}};
  std::string axes;
  std::string_view allowed = "TZC";
  for (const KeptAxis& kept : origin.outer_axes()) {
    const auto named = letters.find(kept.axis->name);
    if (named == letters.end() && origin.outer_axes().size() > 1) return std::nullopt;
    const char unnamed = is_time_unit(kept.axis->unit) ? 'T' : 'Z';
    axes += named == letters.end() ? unnamed : named->second;
    const std::size_t at = allowed.find(axes.back());
    if (at == allowed.npos) return std::nullopt;
    allowed.remove_prefix(at + 1);
  }
  return axes;
}

ImageJMetadata imagej_calibration(const Origin& origin, std::string_view axes) {
  ImageJMetadata imagej{.info = origin.metadata().description};
  const auto add_unit = [&](const char* key, const Axis& axis, std::string_view implied) {
    if (!calibrated(axis) || axis.unit.empty() || axis.unit == implied) return;
    imagej.properties.emplace_back(key, ascii_escaped(axis.unit));
  };
  const Axis& x = *origin.x().axis;
  const std::string_view unit = calibrated(x) ? std::string_view(x.unit) : "";
  // ImageJ reads no step without a unit.
  imagej.properties.emplace_back("unit", unit.empty() ? "pixel" : ascii_escaped(x.unit));
  add_unit("yunit", *origin.y().axis, unit);
  for (std::size_t i = 0; i < axes.size(); ++i) {
    const Axis& axis = *origin.outer_axes()[i].axis;
    if (!calibrated(axis) || axes[i] == 'C') continue;
    const bool time = axes[i] == 'T';
    imagej.properties.emplace_back(time ? "finterval" : "spacing",
                                   fmt::format("{}", std::abs(*axis.step)));
    add_unit(time ? "tunit" : "zunit", axis, time ? "sec" : unit);
  }
  return imagej;
}

TiffFields imagej_fields(Origin& origin, const ImageJMetadata& imagej, std::string_view axes) {
  TiffFields fields{{TIFFTAG_IMAGEDESCRIPTION, tiff_text(description(origin, imagej, axes))}};
  add_texts(fields, imagej.info, kept_labels(origin.metadata(), imagej.labels));
  return fields;
}

}  // namespace halotile
