#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <utility>

#include "engine/geometry.hpp"

namespace halotile {

// The device and the inode: equal for one file under all its names and links.
using FileId = std::pair<std::uint64_t, std::uint64_t>;

// Follows links. Nothing if there is no such file.
std::optional<FileId> file_id(const std::filesystem::path& path);

// Whether the file is there with this size and time.
bool file_is_as(const std::filesystem::path& path, Index size, Index mtime_ns);

// The absolute path of a file's folder, with the links resolved as far as it exists.
std::filesystem::path real_folder_of(const std::filesystem::path& file);

}  // namespace halotile
