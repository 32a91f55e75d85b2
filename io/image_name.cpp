#include "io/input.hpp"

namespace halotile {

ImageName parse_image_name(std::string_view text, const std::filesystem::path& folder) {
  constexpr std::string_view separator = ":/";
  constexpr auto none = std::string_view::npos;
  const auto type_of = [&](std::string_view name) {
    std::error_code ignored;
    return std::filesystem::status(folder / name, ignored).type();
  };
  // A separator after the name of a folder that ends in a colon is part of the path.
  for (auto at = text.find(separator); at != none; at = text.find(separator, at + 1)) {
    if (at > 0 && type_of(text.substr(0, at + 1)) == std::filesystem::file_type::directory)
      continue;
    return {text.substr(0, at), std::string(text.substr(at + 1))};
  }
  return {text, {}};
}

}  // namespace halotile
