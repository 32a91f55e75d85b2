#include "io/output/carry/origin.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <set>

#include "io/output/carry/text.hpp"

namespace halotile {
namespace {

std::string joined(std::span<const std::string> parts, std::string_view separator) {
  std::string text;
  for (const std::string& part : parts) text.append(text.empty() ? "" : separator).append(part);
  return text;
}

}  // namespace

Origin::Origin(const OutputSpec& spec) : spec_(spec) {
  const Metadata& input = metadata();
  const Provenance& provenance = spec.provenance;
  for (const Axis& axis : input.axes) {
    if (axis.role == Axis::Role::outer) axes_.push_back({&axis, axis.selected});
  }
  axes_.push_back({&input.y(), {provenance.y, provenance.y + spec.extent.height}});
  axes_.push_back({&input.x(), {provenance.x, provenance.x + spec.extent.width}});

  if (provenance.offset_gain) {
    values_ = {input.value_scale, input.value_offset, input.value_unit};
    if (values_.offset) *values_.offset *= *provenance.offset_gain;
  } else {
    values_lost_ = input.value_scale.value_or(1) != 1 || input.value_offset.value_or(0) != 0;
    if (!values_lost_) values_.unit = input.value_unit;
  }
}

bool Origin::planes_cut() const {
  return std::ranges::any_of(outer_axes(), &KeptAxis::cut) ||
         std::ranges::count(metadata().axes, Axis::Role::channel, &Axis::role) > 0;
}

void Origin::leave_out(std::string_view kind, const std::vector<std::string>& names) {
  constexpr std::size_t most_named = 6;
  if (names.empty()) return;
  const std::size_t named = std::min(names.size(), most_named);
  leave_out(
      fmt::format("{} {}{}", kind, joined({names.data(), named}, ", "),
                  named < names.size() ? fmt::format(" and {} more", names.size() - named) : ""));
}

std::vector<std::string> Origin::notes() const {
  std::vector<std::string> notes;
  if (values_lost_) {
    notes.push_back(
        fmt::format("the scale {} and offset {} are dropped{}, as none would be true of the result "
                    "of these steps",
                    metadata().value_scale.value_or(1), metadata().value_offset.value_or(0),
                    metadata().value_unit.empty() ? "" : " with their unit"));
  }
  if (!left_out_.empty()) notes.push_back("not carried to the output: " + joined(left_out_, "; "));
  // Names come from the file, and a note is one line.
  for (std::string& note : notes) {
    std::ranges::replace_if(
        note, [](unsigned char letter) { return letter < ' '; }, ' ');
  }
  return notes;
}

bool describes_values(std::string_view name) {
  static const std::set<std::string_view> names{"_fillvalue",
                                                "_unsigned",
                                                "add_offset",
                                                "data_max",
                                                "data_min",
                                                "least_significant_digit",
                                                "max",
                                                "maximum",
                                                "mean",
                                                "median",
                                                "min",
                                                "minimum",
                                                "missing_value",
                                                "nbits",
                                                "nodata",
                                                "pixeltype",
                                                "range",
                                                "scale_factor",
                                                "scaling_factor",
                                                "standard_deviation",
                                                "std",
                                                "stddev",
                                                "sum",
                                                "variance",
                                                "vmax",
                                                "vmin"};
  const std::string lower = lower_case(name);
  const auto starts = [&](std::string_view prefix) { return lower.starts_with(prefix); };
  return names.contains(lower) ||
         std::ranges::any_of(
             std::initializer_list<std::string_view>{"actual_", "display_m", "display_range",
                                                     "flag_", "image_minmax", "statistics_",
                                                     "unpacked_valid_", "valid_m", "valid_range"},
             starts);
}

std::optional<double> metres_per(std::string_view unit) {
  static const std::map<std::string_view, double> symbols{
      {"km", 1e3},       {"m", 1},          {"dm", 0.1},       {"cm", 1e-2},  {"mm", 1e-3},
      {"um", 1e-6},      {"\u00b5m", 1e-6}, {"\u03bcm", 1e-6}, {"nm", 1e-9},  {"\u00c5", 1e-10},
      {"\u212b", 1e-10}, {"pm", 1e-12},     {"in", 0.0254},    {"ft", 0.3048}};
  static const std::map<std::string_view, double> stems{
      {"kilomet", 1e3},    {"meter", 1},       {"metre", 1},     {"centimet", 1e-2},
      {"millimet", 1e-3},  {"micromet", 1e-6}, {"micron", 1e-6}, {"nanomet", 1e-9},
      {"angstrom", 1e-10}, {"inch", 0.0254}};
  if (symbols.contains(unit)) return symbols.at(unit);
  const std::string word = lower_case(unit);
  if (word.find_first_of(" /") != word.npos) return std::nullopt;
  for (const auto& [stem, metres] : stems) {
    if (word.starts_with(stem)) return metres;
  }
  return std::nullopt;
}

bool is_time_unit(std::string_view unit) {
  static const std::set<std::string_view> symbols{"ns", "us", "\u00b5s", "ms", "s", "h", "d"};
  return symbols.contains(unit) || unit.starts_with("sec") || unit.starts_with("min") ||
         unit.starts_with("hour") || unit.starts_with("day");
}

bool calibrated(const Axis& axis) {
  const bool in_pixels = axis.unit.empty() || axis.unit.starts_with("pixel");
  return axis.step && std::isnormal(*axis.step) && !(in_pixels && std::abs(*axis.step) == 1);
}

}  // namespace halotile
