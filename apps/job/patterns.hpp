#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

namespace halotile {

// Whether a name holds one of the shell's wildcards *, ? and [...].
bool has_wildcards(std::string_view name);

// The files that match, in the order of their names. `**` stands for any depth of folders, and no
// wildcard matches a leading dot. A relative pattern starts at `folder`, which is taken literally,
// as is any part of the pattern that names something that exists.
std::vector<std::string> match_files(const std::filesystem::path& folder,
                                     const std::filesystem::path& pattern);

}  // namespace halotile
