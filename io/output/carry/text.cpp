#include "io/output/carry/text.hpp"

#include <cctype>
#include <filesystem>
#include <nlohmann/json.hpp>

namespace halotile {
namespace {

using nlohmann::json;

std::string as_json(const std::string& text) {
  return json(text).dump(-1, ' ', true, json::error_handler_t::replace);
}

}  // namespace

std::string ascii_escaped(const std::string& text) {
  const std::string quoted = as_json(text);
  return quoted.substr(1, quoted.size() - 2);
}

std::u16string to_utf16(const std::string& text) {
  const std::string valid = json::parse(as_json(text));
  return std::filesystem::path(std::u8string(valid.begin(), valid.end())).u16string();
}

std::string shape_description(const std::vector<Index>& shape, const std::string& description) {
  // Readers look for the shape first.
  std::string text = "{\"shape\": " + json(shape).dump();
  if (!description.empty()) text.append(", \"description\": ").append(as_json(description));
  return text + '}';
}

}  // namespace halotile
