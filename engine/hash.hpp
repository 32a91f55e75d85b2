#pragma once

#include <cstddef>
#include <span>
#include <string>

namespace halotile {

// The 128-bit XXH3 hash, as 32 hexadecimal digits.
std::string hash_of(std::span<const std::byte> bytes);

}  // namespace halotile
