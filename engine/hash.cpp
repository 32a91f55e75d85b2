#include "engine/hash.hpp"

#include <fmt/core.h>
#include <xxhash.h>

namespace halotile {

std::string hash_of(std::span<const std::byte> bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace halotile
