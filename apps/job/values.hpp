#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/geometry.hpp"
#include "engine/text.hpp"

// Values as users type them. Each parser throws a UsageError that says what it expected; the caller
// adds the option's name.
namespace halotile {

// No side, position or number of frames may exceed this, so products of two cannot overflow.
inline constexpr Index largest_length = 2'147'483'647;

Index parse_integer(std::string_view text, Index least = 0, Index most = largest_length);
double parse_number(std::string_view text);  // also "nan" and "inf"
bool parse_flag(std::string_view text);      // "true" or "false"
Extent parse_extent(std::string_view text);  // "WxH"
Rect parse_region(std::string_view text);    // "X,Y,W,H"
Index parse_bytes(std::string_view text);    // "4096", "512M", "1.5GiB"

// The position of `text` among `choices`, in any letter case.
std::size_t parse_choice(std::string_view text, const std::vector<std::string_view>& choices);

// The parts between any of the `separators`, without the spaces around them.
std::vector<std::string_view> split_fields(std::string_view text, std::string_view separators);

// The candidate that the fewest edits make of `word`.
std::string nearest_word(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace halotile
