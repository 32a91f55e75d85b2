#include "apps/cli/commands.hpp"
#include "apps/cli/console.hpp"
#include "apps/job/descriptions.hpp"
#include "apps/job/json.hpp"
#include "apps/job/record.hpp"

namespace halotile {
namespace {

constexpr const char* examples = R"(Examples:
  halotile info scan.tif
  halotile info run.h5:/entry/data --json
  halotile info line.raw --raw 9216)";

struct Request {
  std::string file;
  bool json = false;
  Options options;
};

bool is_plain(const Json& value) {
  return value.is_primitive() || value.empty() ||
         (value.is_array() && std::ranges::all_of(value, &Json::is_primitive));
}

std::string plain_text(const Json& value) {
  if (value.is_string()) return value.get<std::string>();
  if (value.is_null() || value.empty()) return "none";
  if (!value.is_array()) return json_text(value);
  std::string text;
  for (const Json& element : value) text += (text.empty() ? "" : ", ") + plain_text(element);
  return text;
}

void print_line(int indent, const std::string& text) {
  std::string line(indent, ' ');
  for (const char c : printable(text)) {
    line += c;
    if (c == '\n') line.append(indent + 2, ' ');
  }
  fmt::print("{}\n", line);
}

// An outline with one line for each value, and for each small object in a list.
void print_outline(const Json& tree, int indent) {
  for (const auto& [key, value] : tree.items()) {
    const std::string label = tree.is_array() ? "-" : key + ":";
    if (is_plain(value)) {
      print_line(indent, fmt::format("{} {}", label, plain_text(value)));
    } else if (tree.is_array() && value.is_object() && std::ranges::all_of(value, is_plain)) {
      std::string line;
      for (const auto& [name, part] : value.items()) {
        line += fmt::format("{} {}: {}", line.empty() ? "-" : ";", name, plain_text(part));
      }
      print_line(indent, line);
    } else {
      print_line(indent, label);
      print_outline(value, indent + 2);
    }
  }
}

// A step as -f takes it.
std::string step_text(const StepSpec& step) {
  std::string text = step.name;
  char separator = ':';
  for (const auto& [key, value] : step.parameters) {
    text += fmt::format("{}{}={}", std::exchange(separator, ','), key, value);
  }
  if (step.weights) {
    text += fmt::format(" ({}x{} weights)", step.weights->size.width, step.weights->size.height);
  }
  return text;
}

int show_info(const Request& request) {
  Json json = file_json(request.file, request.options);
  if (!request.json && json.contains("record") && json["record"].contains("steps")) {
    const Record record = parse_record(json["record"].dump());
    for (std::size_t i = 0; i < record.steps.size(); ++i)
      json["record"]["steps"][i] = step_text(record.steps[i].spec);
  }
  if (request.json) {
    fmt::print("{}\n", json_text(json, 2));
  } else {
    print_outline(json, 0);
  }
  return 0;
}

}  // namespace

Command info_command() {
  const auto request = std::make_shared<Request>();
  Command command{
      .name = "info",
      .summary = "Show what a file holds, and how it was made",
      .footer = examples,
      .arguments = {{"FILE", "FILE", "An image, or file.h5:/dataset", store(request->file), true},
                    {"--json", "", "Print JSON", store(request->json)}},
      .run = [request] { return show_info(*request); }};
  add_options(command, only({"series", "raw", "raw-dtype", "raw-offset", "raw-endian"}),
              request->options);
  return command;
}

}  // namespace halotile
