#include "apps/job/values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <numeric>
#include <optional>

#include "engine/error.hpp"

namespace halotile {
namespace {

std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == b[j - 1] ? 0 : 1);
      diagonal = row[j];
      row[j] = std::min({replaced, row[j] + 1, row[j - 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

Index parse_integer(std::string_view text, Index least, Index most) {
  const auto value = to_number<Index>(trim(text));
  if (!value || *value < least || *value > most) {
    throw UsageError("expected a whole number from {} to {}, not '{}'", least, most, text);
  }
  return *value;
}

double parse_number(std::string_view text) {
  const auto value = to_number<double>(trim(text));
  if (!value) throw UsageError("expected a number such as -12.5, not '{}'", text);
  return *value;
}

bool parse_flag(std::string_view text) { return parse_choice(text, {"false", "true"}) == 1; }

Extent parse_extent(std::string_view text) {
  const auto fields = split_fields(text, "xX");
  if (fields.size() != 2) throw UsageError("expected WIDTHxHEIGHT, not '{}'", text);
  return {parse_integer(fields[0], 1), parse_integer(fields[1], 1)};
}

Rect parse_region(std::string_view text) {
  const auto fields = split_fields(text, ",");
  if (fields.size() != 4) throw UsageError("expected X,Y,W,H, not '{}'", text);
  const Index x = parse_integer(fields[0]);
  const Index y = parse_integer(fields[1]);
  return {{x, x + parse_integer(fields[2], 1)}, {y, y + parse_integer(fields[3], 1)}};
}

Index parse_bytes(std::string_view text) {
  std::string digits = lower_case(trim(text));
  for (const char ending : {'b', 'i'}) {
    if (digits.ends_with(ending)) digits.pop_back();
  }
  int power = 0;
  for (int unit = 0; unit < 4 && power == 0; ++unit) {
    if (digits.ends_with("kmgt"[unit])) power = 10 * (unit + 1);
  }
  if (power > 0) digits.pop_back();
  const double bytes = std::ldexp(to_number<double>(trim(digits)).value_or(0), power);
  if (!(bytes >= 1 && bytes < 0x1p60)) {
    throw UsageError("expected a size such as 512M or 4G, not '{}'", text);
  }
  return static_cast<Index>(bytes);
}

std::size_t parse_choice(std::string_view text, const std::vector<std::string_view>& choices) {
  const auto found = std::ranges::find(choices, lower_case(trim(text)));
  if (found == choices.end()) {
    throw UsageError("expected one of {}, not '{}'", fmt::join(choices, ", "), text);
  }
  return found - choices.begin();
}

std::vector<std::string_view> split_fields(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> fields;
  while (true) {
    const std::size_t end = text.find_first_of(separators);
    fields.push_back(trim(text.substr(0, end)));
    if (end == std::string_view::npos) return fields;
    text.remove_prefix(end + 1);
  }
}

std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates) {
  const std::string lower = lower_case(word);
  return std::ranges::min(candidates, {},
                          [&](const std::string& other) { return edit_distance(lower, other); });
}

}  // namespace halotile
