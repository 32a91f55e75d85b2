#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "engine/geometry.hpp"
#include "engine/text.hpp"

namespace halotile {

// In all that follow, bytes that are not UTF-8 become U+FFFD.

// One line of ASCII, with the escapes that Java and JSON share.
std::string ascii_escaped(const std::string& text);

std::u16string to_utf16(const std::string& text);

// The JSON by which tifffile knows the axes of a stack of pages.
std::string shape_description(const std::vector<Index>& shape, const std::string& description);

}  // namespace halotile
