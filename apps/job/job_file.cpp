#include <fmt/format.h>

#include <algorithm>
#include <cerrno>
#include <fstream>

#include "apps/job/job.hpp"
#include "apps/job/toml.hpp"
#include "apps/job/values.hpp"
#include "engine/error.hpp"
#include "kernels/chain.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr Index job_file_format = 1;
constexpr std::size_t largest_job_file = 64 << 20;  // holds the largest kernel's weights
constexpr std::size_t most_dots_in_a_key = 256;

// A fault of one value, to which `parse_job_file` adds the file's name.
template <typename... Args>
[[noreturn]] void fail(const toml::source_region& where, fmt::format_string<Args...> format,
                       Args&&... args) {
  throw UsageError("line {}: {}", where.begin.line,
                   fmt::format(format, std::forward<Args>(args)...));
}

std::string string_of(const toml::node& node, std::string_view key) {
  const auto* text = node.as_string();
  if (!text || text->get().empty()) fail(node.source(), "'{}' needs text in quotes", key);
  if (text->get().find('\0') != std::string::npos)
    fail(node.source(), "'{}' holds a zero byte", key);
  return text->get();
}

// A value as the command line would spell it.
std::string text_of(const toml::node& node, std::string_view key) {
  if (const auto* integer = node.as_integer()) return std::to_string(integer->get());
  if (const auto* number = node.as_floating_point()) return fmt::format("{}", number->get());
  if (const auto* flag = node.as_boolean()) return flag->get() ? "true" : "false";
  if (!node.is_string()) fail(node.source(), "'{}' needs a number, or text in quotes", key);
  return string_of(node, key);
}

void read_option(Options& options, const OptionSpec& option, const toml::node& node) {
  std::string text;
  if (const auto* list = node.as_array()) {
    for (const toml::node& element : *list) {
      if (!text.empty()) text += option.separator();
      text += text_of(element, option.key());
    }
  } else {
    text = text_of(node, option.key());
  }
  try {
    option.set(options, text);
  } catch (const UsageError& error) {
    fail(node.source(), "{}: {}", option.key(), error.what());
  }
}

std::vector<double> read_row(const toml::node& node) {
  const auto* list = node.as_array();
  if (!list) fail(node.source(), "'weights' needs rows of numbers, such as [[1, 2], [3, 4]]");
  std::vector<double> row;
  for (const toml::node& element : *list) {
    const std::optional<double> weight = element.value<double>();
    if (!weight || !element.is_number()) fail(element.source(), "a weight is not a number");
    row.push_back(*weight);
  }
  return row;
}

Matrix read_weights(const toml::node& node) {
  std::vector<std::vector<double>> rows;
  if (const auto* list = node.as_array(); list && !list->empty() && list->front().is_array()) {
    for (const toml::node& row : *list) rows.push_back(read_row(row));
  } else {
    rows.push_back(read_row(node));
  }
  try {
    return matrix_from_rows(rows);
  } catch (const UsageError& error) {
    fail(node.source(), "{}", error.what());
  }
}

// Names and keys are checked here as well as by `Chain`, since only here their lines are known.
void check_keys(const toml::table& table, const std::string& name) {
  const std::vector<StepHelp> steps = step_help();
  const auto step = std::ranges::find(steps, name, &StepHelp::name);
  if (step == steps.end()) {
    std::vector<std::string> names;
    names.reserve(steps.size());
    for (const StepHelp& known : steps) names.emplace_back(known.name);
    fail(table.get("name")->source(), "unknown step '{}'; did you mean '{}'?", name,
         nearest_word(name, names));
  }
  std::vector<std::string> keys = step->keys();
  keys.emplace_back("name");
  if (name == "kernel") keys.emplace_back("weights");
  for (const auto& [key, value] : table) {
    if (std::ranges::find(keys, key.str()) != keys.end()) continue;
    if (find_option(key.str()) || key == "input" || key == "output") {
      fail(key.source(), "'{}' is no key of step {}; move it above the first [[filter]]", key.str(),
           name);
    }
    fail(key.source(), "unknown key '{}' of step {}; did you mean '{}'?", key.str(), name,
         nearest_word(key.str(), keys));
  }
}

StepSpec read_step(const toml::node& node) {
  if (node.is_string()) return parse_step(string_of(node, "filter"));
  const auto* table = node.as_table();
  if (!table || !table->contains("name")) {
    fail(node.source(), "each [[filter]] needs a name, such as name = \"gaussian\"");
  }
  StepSpec step{.name = string_of(*table->get("name"), "name")};
  check_keys(*table, step.name);
  for (const auto& [key, value] : *table) {
    if (key == "weights") {
      step.weights = read_weights(value);
    } else if (key != "name") {
      step.parameters.emplace(key.str(), text_of(value, key.str()));
    }
  }
  return step;
}

// Visits the elements of a list, or a value that stands alone.
template <typename Visit>
void for_one_or_each(const toml::node& node, const Visit& visit) {
  if (const auto* list = node.as_array()) {
    std::for_each(list->begin(), list->end(), visit);
  } else {
    visit(node);
  }
}

[[noreturn]] void refuse_key(const toml::key& key) {
  std::vector<std::string> keys{"input", "output", "filter", "format"};
  for (const OptionSpec& option : option_table()) keys.push_back(option.key());
  fail(key.source(), "unknown key '{}'; did you mean '{}'?", key.str(),
       nearest_word(key.str(), keys));
}

Job read_job(const toml::table& table, const fs::path& path) {
  if (const toml::node* format = table.get("format");
      format && format->value<Index>() != job_file_format) {
    fail(format->source(), "this version of halotile reads job files with format = {}",
         job_file_format);
  }
  Job job{.file = path};
  for (const auto& [key, value] : table) {
    const OptionSpec* option = find_option(key.str());
    if (option && option->key() == key.str()) {
      read_option(job.options, *option, value);
    } else if (key == "input") {
      for_one_or_each(value, [&](auto& name) { job.inputs.push_back(string_of(name, "input")); });
    } else if (key == "output") {
      job.output = string_of(value, "output");
    } else if (key == "filter") {
      for_one_or_each(value, [&](auto& step) { job.steps.push_back(read_step(step)); });
    } else if (key != "format") {
      refuse_key(key);
    }
  }
  if (job.inputs.empty()) throw UsageError("no input; add input = \"scans/*.tif\"");
  if (job.output.empty()) throw UsageError("no output; add output = \"out/{{stem}}.tif\"");
  if (job.steps.empty()) throw UsageError("no step; add a [[filter]] with a name");

  const fs::path folder = path.parent_path();
  for (StepSpec& step : job.steps) step.folder = folder;
  for (fs::path* file : {&job.options.report, &job.options.trace}) {
    if (!file->empty()) *file = folder / *file;
  }
  return job;
}

// toml++ bounds the depth of lists, but overflows the stack on a key like a.b.c.d... Such a key is
// a run of dots without a comma or a line end between them.
void check_depth(std::string_view text) {
  std::size_t dots = 0;
  std::size_t line = 1;
  for (const char c : text) {
    if (c == '.' && ++dots > most_dots_in_a_key) {
      throw UsageError("line {}: keys are nested more than {} deep", line, most_dots_in_a_key);
    }
    if (c == '\n' || c == ',') dots = 0;
    if (c == '\n') ++line;
  }
}

}  // namespace

Job parse_job_file(std::string_view text, const fs::path& path) {
  try {
    check_depth(text);
    return read_job(toml::parse(text), path);
  } catch (const toml::parse_error& error) {
    throw UsageError("{}: line {}: {}", path.string(), error.source().begin.line,
                     error.description());
  } catch (const UsageError& error) {
    throw UsageError("{}: {}", path.string(), error.what());
  }
}

Job read_job_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string text;
  std::array<char, 1 << 16> piece{};
  while (text.size() <= largest_job_file && file.read(piece.data(), piece.size()).gcount() > 0) {
    text.append(piece.data(), file.gcount());
  }
  if (text.size() > largest_job_file) {
    throw UsageError("{}: a job file may have at most {} bytes", path.string(), largest_job_file);
  }
  if (!file.eof()) {
    throw UsageError("{}: cannot read the job file: {}", path.string(),
                     std::generic_category().message(errno));
  }
  return parse_job_file(text, path);
}

}  // namespace halotile
