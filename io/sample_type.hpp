#pragma once

#include <string>
#include <string_view>

#include "engine/geometry.hpp"

namespace halotile {

// How one number is stored.
struct SampleType {
  enum class Kind { unsigned_integer, signed_integer, floating };

  Kind kind = Kind::unsigned_integer;
  int bits = 16;
  bool big_endian = false;

  bool is_integer() const { return kind != Kind::floating; }
  // What it takes in memory, where packed depths are widened to 1, 2, 4 or 8 bytes.
  Index bytes() const { return bits <= 8 ? 1 : bits <= 16 ? 2 : bits <= 32 ? 4 : 8; }
  // "uint16", "int32", "float64". The byte order is no part of it.
  std::string name() const;

  bool operator==(const SampleType&) const = default;
};

// Takes uint8 to uint64, int8 to int64 and float16 to float64. Any other name is a UsageError.
SampleType parse_sample_type(std::string_view name);

}  // namespace halotile
