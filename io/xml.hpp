#pragma once

#include <pugixml.hpp>
#include <string_view>
#include <vector>

namespace halotile {

// Without the prefix of its namespace.
inline std::string_view local_name(pugi::xml_node node) {
  const std::string_view name = node.name();
  return name.substr(name.find(':') + 1);
}

inline std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node child : parent.children()) {
    if (local_name(child) == name) found.push_back(child);
  }
  return found;
}

}  // namespace halotile
