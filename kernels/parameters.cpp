#include "kernels/parameters.hpp"

#include <fmt/format.h>

#include <cmath>

#include "engine/text.hpp"

namespace halotile {

std::optional<double> finite_number(std::string_view text) {
  const std::optional<double> value = to_number<double>(text);
  return value && std::isfinite(*value) ? value : std::nullopt;
}

std::string Parameters::text(const std::string& key) {
  const auto found = spec_.parameters.find(key);
  if (found == spec_.parameters.end() || found->second.empty())
    throw error(key, "a value is needed");
  return record_.spec.parameters[key] = found->second;
}

double Parameters::number(const std::string& key, double least, double most,
                          std::optional<double> fallback) {
  const std::optional<double> value = has(key) || !fallback ? finite_number(text(key)) : fallback;
  if (!value || *value < least || *value > most) {
    throw error(key, "'{}' is not a number from {} to {}",
                has(key) ? text(key) : fmt::to_string(*value), least, most);
  }
  record_.spec.parameters[key] = fmt::to_string(*value + 0.0);
  return *value;
}

Index Parameters::whole_number(const std::string& key, Index least, Index most,
                               std::optional<Index> fallback) {
  const double value = number(key, static_cast<double>(least), static_cast<double>(most), fallback);
  if (value != std::trunc(value)) throw error(key, "'{}' is not a whole number", text(key));
  return static_cast<Index>(value);
}

std::string Parameters::choice(const std::string& key,
                               std::initializer_list<std::string_view> choices) {
  const std::string value = lower_case(text(key));
  if (std::ranges::find(choices, value) == choices.end()) {
    throw error(key, "'{}' is not {}", text(key), fmt::join(choices, " or "));
  }
  return record_.spec.parameters[key] = value;
}

bool Parameters::flag(const std::string& key, std::optional<bool> fallback) {
  if (has(key) || !fallback) return choice(key, {"true", "false"}) == "true";
  record_.spec.parameters[key] = *fallback ? "true" : "false";
  return *fallback;
}

std::string Parameters::file_name(const std::string& key) {
  const std::string name = text(key);
  return record_.spec.parameters[key] =
             name.starts_with(":/") ? name : (spec_.folder / name).string();
}

}  // namespace halotile
