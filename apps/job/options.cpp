#include "apps/job/options.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>

#include "apps/job/values.hpp"
#include "engine/error.hpp"

namespace halotile {
namespace {

using Text = std::string_view;
using Value = std::optional<std::string>;
using Names = std::vector<Text>;

// In the order of their enumerations.
Names border_names() { return {"reflect", "mirror", "nearest", "wrap", "constant"}; }
Names compression_names() { return {"none", "deflate", "zstd"}; }
Names upload_names() { return {"auto", "image", "buffer"}; }

template <typename Enum>
Value name_of(Enum value, const Names& names) {
  return std::string(names.at(static_cast<std::size_t>(value)));
}

template <typename... Args>
Value text_if(bool in_force, fmt::format_string<Args...> format, Args&&... args) {
  return in_force ? Value(fmt::format(format, std::forward<Args>(args)...)) : std::nullopt;
}

bool is_raw(const Options& o) { return o.raw.width > 0; }

void set_cval(Options& o, Text text) {
  const double value = parse_number(text);
  if (!(std::abs(value) <= std::numeric_limits<float>::max())) {
    throw UsageError("expected a finite number that float32 can hold, not '{}'", text);
  }
  o.border.value = value;
}

Value get_region(const Options& o) {
  const Rect r = o.region.value_or(Rect{});
  return text_if(o.region.has_value(), "{},{},{},{}", r.x.begin, r.y.begin, r.x.size(), r.y.size());
}

void set_frames(Options& o, Text text) {
  const auto fields = split_fields(text, ":");
  if (fields.size() != 2) {
    throw UsageError("expected A:B, such as 0:1 for the first frame, not '{}'", text);
  }
  const Index begin = fields[0].empty() ? 0 : parse_integer(fields[0]);
  const Index end = fields[1].empty() ? Options::last_frame : parse_integer(fields[1]);
  if (end != Options::last_frame && end <= begin) {
    throw UsageError("'{}' holds no frame: A:B runs from A up to, but not including, B", text);
  }
  o.frames = Interval{begin, end};
}

Value get_frames(const Options& o) {
  if (!o.frames) return std::nullopt;
  const auto [begin, end] = *o.frames;
  return end == Options::last_frame ? fmt::format("{}:", begin) : fmt::format("{}:{}", begin, end);
}

// A word, or else what `parse` reads.
template <typename Parse>
auto word_or(Text word, Text text, Parse parse) -> std::optional<decltype(parse(text))> {
  if (lower_case(text) == word) return std::nullopt;
  try {
    return parse(text);
  } catch (const UsageError&) {
    throw UsageError("expected a number or '{}', not '{}'", word, text);
  }
}

Value get_channel(const Options& o) {
  if (!o.channel) return std::nullopt;
  const std::optional<Index> index = o.channel->index;
  return index ? std::to_string(*index) : "mean";
}

Value get_nodata(const Options& o) {
  if (!o.nodata) return std::nullopt;
  const std::optional<double> value = o.nodata->value;
  return value ? fmt::format("{}", *value) : "none";
}

void set_raw(Options& o, Text text) {
  const auto fields = split_fields(text, "xX");
  if (fields.size() > 2) throw UsageError("expected WIDTH or WIDTHxHEIGHT, not '{}'", text);
  o.raw.width = parse_integer(fields[0], 1);
  o.raw.height = fields.size() == 2 ? std::optional(parse_integer(fields[1], 1)) : std::nullopt;
}

Value get_raw(const Options& o) {
  const std::optional<Index> height = o.raw.height;
  return text_if(is_raw(o), "{}{}", o.raw.width, height ? fmt::format("x{}", *height) : "");
}

void set_raw_dtype(Options& o, Text text) {
  const SampleType type = parse_sample_type(lower_case(text));
  o.raw.type.kind = type.kind;
  o.raw.type.bits = type.bits;
}

void set_devices(Options& o, Text text) {
  const std::string selection = lower_case(text);
  check_device_selection(selection);
  o.devices = selection;
}

template <bool Options::*flag>
void set_flag(Options& o, Text text) {
  o.*flag = parse_flag(text);
}

constexpr OptionSpec table[]{
    {"border", "MODE", "Beyond the image: reflect (default), mirror, nearest, wrap or constant",
     [](Options& o, Text t) { o.border.mode = BorderMode(parse_choice(t, border_names())); },
     [](const Options& o) { return name_of(o.border.mode, border_names()); }},
    {"cval", "V", "The value of a constant border (default 0)", set_cval,
     [](const Options& o) {
       return text_if(o.border.mode == BorderMode::constant, "{}", o.border.value);
     }},
    {"dtype", "TYPE", "The output's type: float32 (default) or int32",
     [](Options& o, Text t) {
       o.dtype = parse_choice(t, {"float32", "int32"}) == 0 ? PixelType::float32 : PixelType::int32;
     },
     [](const Options& o) { return Value(o.dtype == PixelType::int32 ? "int32" : "float32"); }},
    {"region", "X,Y,W,H", "Only that window of the result",
     [](Options& o, Text t) { o.region = parse_region(t); }, get_region},
    {"frames", "A:B", "Only frames A up to but not including B, from 0", set_frames, get_frames},
    {"channel", "N|mean", "The sample of each pixel, or the channel, from 0",
     [](Options& o, Text t) {
       o.channel = ChannelChoice{word_or("mean", t, [](Text n) { return parse_integer(n); })};
     },
     get_channel},
    {"series", "N", "The series of a TIFF that holds several, from 0",
     [](Options& o, Text t) { o.series = parse_integer(t); },
     [](const Options& o) { return text_if(o.series.has_value(), "{}", o.series.value_or(0)); }},
    {"nodata", "V|none", "The stored value that means no data (default: the file's own)",
     [](Options& o, Text t) { o.nodata = NodataChoice{word_or("none", t, parse_number)}; },
     get_nodata},
    {"raw", "W[xH]", "Read headerless input of that width, or frames of that size", set_raw,
     get_raw},
    {"raw-dtype", "TYPE", "The type of raw samples, such as int16 (default uint16)", set_raw_dtype,
     [](const Options& o) { return text_if(is_raw(o), "{}", o.raw.type.name()); }},
    {"raw-offset", "BYTES", "Bytes before the first raw sample (default 0)",
     [](Options& o, Text t) { o.raw.offset = parse_integer(t, 0, Index{1} << 60); },
     [](const Options& o) { return text_if(is_raw(o), "{}", o.raw.offset); }},
    {"raw-endian", "ORDER", "The byte order of raw samples: little (default) or big",
     [](Options& o, Text t) {
       o.raw.type.big_endian = parse_choice(t, {"little", "big"}) == 1;
     },
     [](const Options& o) {
       return text_if(is_raw(o), "{}", o.raw.type.big_endian ? "big" : "little");
     }},
    {"compress", "CODEC", "none (default), deflate, or for TIFF zstd",
     [](Options& o, Text t) { o.compress = Compression(parse_choice(t, compression_names())); },
     [](const Options& o) { return name_of(o.compress, compression_names()); }},

    {"devices", "WHICH", "auto (every GPU, else the CPU), all, gpu, cpu, cpu/N, or indices: 0,2",
     set_devices},
    {"upload", "HOW", "How pixels reach a device: auto (default), image or buffer",
     [](Options& o, Text t) { o.upload = Upload(parse_choice(t, upload_names())); }},
    {"tile", "WxH", "Output pixels of a tile (default: planned)",
     [](Options& o, Text t) { o.tile = parse_extent(t); }},
    {"memory", "SIZE", "Bound on the host memory that pixels take, such as 512M",
     [](Options& o, Text t) { o.memory = parse_bytes(t); }},
    {"threads", "N", "Cores to use (default: all that are allowed)",
     [](Options& o, Text t) { o.threads = static_cast<int>(parse_integer(t, 1, 4096)); }},
    {"update", "", "Replace halotile's outputs that are stale", set_flag<&Options::update>},
    {"overwrite", "", "Recompute all outputs, and replace a foreign TIFF",
     set_flag<&Options::overwrite>},
    {"no-sync", "", "Do not wait for the disk; a power cut may then damage outputs",
     set_flag<&Options::no_sync>},
    {"quiet", "", "Print errors only", set_flag<&Options::quiet>},
    {"report", "FILE.json", "Write the run in figures", [](Options& o, Text t) { o.report = t; }},
    {"trace", "FILE.json", "Write a timeline for Perfetto",
     [](Options& o, Text t) { o.trace = t; }},
};

}  // namespace

InputOptions Options::for_input() const {
  return {.frames = frames,
          .channel = channel,
          .series = series,
          .nodata = nodata,
          .raw = is_raw(*this) ? std::optional(raw) : std::nullopt,
          .exact_integers = dtype == PixelType::int32};
}

DeviceOptions Options::for_devices() const {
  return {.selection = devices, .upload = upload, .threads = threads};
}

RunOptions Options::for_run() const {
  return {.tile = tile, .memory = memory, .threads = threads, .keep_trace = !trace.empty()};
}

std::string OptionSpec::key() const {
  std::string text(name);
  std::ranges::replace(text, '-', '_');
  return text;
}

char OptionSpec::separator() const {
  const std::size_t at = value_name.find_first_of("x:");
  return at == Text::npos ? ',' : value_name[at];
}

std::span<const OptionSpec> option_table() { return table; }

const OptionSpec* find_option(std::string_view name) {
  const auto* found = std::ranges::find_if(
      table, [&](const OptionSpec& option) { return option.name == name || option.key() == name; });
  return found == std::end(table) ? nullptr : found;
}

void set_option(Options& options, std::string_view name, std::string_view text) {
  const OptionSpec* option = find_option(name);
  if (!option) {
    std::vector<std::string> keys;
    for (const OptionSpec& known : table) keys.push_back(known.key());
    throw UsageError("unknown option '{}'; did you mean '{}'?", name, nearest_word(name, keys));
  }
  try {
    option->set(options, text);
  } catch (const UsageError& error) {
    const std::string flag = fmt::format("--{}", option->name);
    if (Text(error.what()).starts_with(flag)) throw;
    throw UsageError("{}: {}", flag, error.what());
  }
}

void override_options(Options& options, const OptionValues& values) {
  // Or the file's `overwrite` would win over an `update` that was asked for.
  if (std::ranges::count(values, "update", &OptionValues::value_type::first) > 0)
    options.overwrite = false;
  for (const auto& [name, value] : values) set_option(options, name, value);
}

void check_options(const Options& options) {
  if (!is_raw(options) && options.raw != RawOptions{}) {
    throw UsageError("--raw-dtype, --raw-offset and --raw-endian need --raw WIDTH[xHEIGHT]");
  }
  if (!options.report.empty() && options.report == options.trace) {
    throw UsageError("--report and --trace both name {}", options.report.string());
  }
}

OptionTexts result_options(const Options& options) {
  OptionTexts texts;
  for (const OptionSpec& option : table) {
    if (!option.shapes_result()) continue;
    if (const Value text = option.get(options)) texts.emplace(option.key(), *text);
  }
  return texts;
}

}  // namespace halotile
