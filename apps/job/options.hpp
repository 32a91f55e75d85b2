#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "engine/border.hpp"
#include "engine/opencl/devices.hpp"
#include "io/input.hpp"
#include "io/output.hpp"

namespace halotile {

// Everything about a job but its files and steps. Each member has a line in `option_table`.
struct Options {
  Border border;
  PixelType dtype = PixelType::float32;
  std::optional<Rect> region;
  std::optional<Interval> frames;  // may end at `last_frame`
  std::optional<ChannelChoice> channel;
  std::optional<Index> series;
  std::optional<NodataChoice> nodata;
  RawOptions raw;  // in force if it has a width
  Compression compress = Compression::none;

  std::string devices = "auto";
  Upload upload = Upload::automatic;
  std::optional<Extent> tile;
  std::optional<Index> memory;
  std::optional<int> threads;
  bool update = false;
  bool overwrite = false;  // wins over `update`
  bool no_sync = false;
  bool quiet = false;
  std::filesystem::path report;
  std::filesystem::path trace;

  // The end of "A:", which takes all the frames from A on.
  static constexpr Index last_frame = -1;

  // The parts that other layers take.
  InputOptions for_input() const;
  DeviceOptions for_devices() const;
  RunOptions for_run() const;
};

// One option, as the command line, job files, records and the libraries know it.
struct OptionSpec {
  std::string_view name;        // "raw-dtype"; job files and Python write "raw_dtype"
  std::string_view value_name;  // empty for a flag, which takes "true" or "false"
  std::string_view help;
  void (*set)(Options&, std::string_view text);
  // The value in one spelling that `set` takes, or nothing if it has no effect. Run options, which
  // leave the pixels as they are, do not have this.
  std::optional<std::string> (*get)(const Options&) = nullptr;

  bool shapes_result() const { return get != nullptr; }
  std::string key() const;  // the name with `_` for `-`
  // What stands between the numbers of a value that is given as a list, such as tile = [64, 32].
  char separator() const;
};

std::span<const OptionSpec> option_table();

// By name or key. Null if there is none.
const OptionSpec* find_option(std::string_view name);

// Throws a UsageError that names the option, or the nearest one if it is unknown.
void set_option(Options& options, std::string_view name, std::string_view text);

// Sets options over those of a job file.
using OptionValues = std::vector<std::pair<std::string, std::string>>;
void override_options(Options& options, const OptionValues& values);

// Throws a UsageError if options contradict each other.
void check_options(const Options& options);

// The options that shape the result, by key, as a record holds them.
using OptionTexts = std::map<std::string, std::string>;
OptionTexts result_options(const Options& options);

}  // namespace halotile
