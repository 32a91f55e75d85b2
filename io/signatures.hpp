#pragma once

#include <algorithm>
#include <span>
#include <string_view>

#include "engine/geometry.hpp"

// How a file's format is told. A `File` has `size()` and `read(bytes, offset)`.
namespace halotile {

template <typename File>
bool has_signature(const File& file, std::string_view signature, Index offset = 0) {
  std::string found(signature.size(), '\0');
  if (offset + std::ssize(found) > file.size()) return false;
  file.read(std::as_writable_bytes(std::span(found)), offset);
  return found == signature;
}

template <typename File>
bool is_tiff(const File& file) {
  return std::ranges::any_of(std::initializer_list<const char*>{"II*\0", "II+\0", "MM\0*", "MM\0+"},
                             [&](const char* signature) {
                               return has_signature(file, {signature, 4});
                             });
}

// The signature may follow a user block, whose size is a power of two.
template <typename File>
bool is_hdf5(const File& file) {
  for (Index at = 0; at < file.size(); at = std::max<Index>(512, 2 * at)) {
    if (has_signature(file, "\x89HDF\r\n\x1a\n", at)) return true;
  }
  return false;
}

}  // namespace halotile
