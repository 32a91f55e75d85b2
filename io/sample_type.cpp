#include "io/sample_type.hpp"

#include "engine/error.hpp"

namespace halotile {

std::string SampleType::name() const {
  const char* prefix = kind == Kind::floating         ? "float"
                       : kind == Kind::signed_integer ? "int"
                                                      : "uint";
  return prefix + std::to_string(bits);
}

SampleType parse_sample_type(std::string_view name) {
  using enum SampleType::Kind;
  for (const SampleType::Kind kind : {unsigned_integer, signed_integer, floating}) {
    for (int bits = kind == floating ? 16 : 8; bits <= 64; bits *= 2) {
      const SampleType type{kind, bits};
      if (type.name() == name) return type;
    }
  }
  throw UsageError(
      "'{}' is not a sample type: use uint8, uint16, uint32, uint64, int8, int16, int32, int64, "
      "float16, float32 or float64",
      name);
}

}  // namespace halotile
