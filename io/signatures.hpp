#pragma once

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <string_view>

#include "engine/geometry.hpp"

// How a file's format is told. A `File` has `size()` and `read(bytes, offset)`.
namespace halotile {

// Empty if the file ends sooner.
template <typename File>
std::string bytes_at(const File& file, Index offset, Index count) {
  std::string found(offset + count <= file.size() ? count : 0, '\0');
  file.read(std::as_writable_bytes(std::span(found)), offset);
  return found;
}

template <typename File>
bool has_signature(const File& file, std::string_view signature, Index offset = 0) {
  return bytes_at(file, offset, std::ssize(signature)) == signature;
}

template <typename File>
bool is_tiff(const File& file) {
  using namespace std::string_view_literals;
  constexpr std::array signatures{"II*\0"sv, "II+\0"sv, "MM\0*"sv, "MM\0+"sv};
  return std::ranges::count(signatures, bytes_at(file, 0, 4)) > 0;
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
