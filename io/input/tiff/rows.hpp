#pragma once

#include <span>

#include "io/input/tiff/pages.hpp"

namespace halotile {

// Turns `rows` decompressed rows at the start of `bytes` into samples of this machine, in place:
// it undoes the byte order, the predictor and the packing. Floats of 24 bits become float32.
void restore_rows(const PageKind& kind, const PageCoding& coding, std::span<std::byte> bytes,
                  Index rows);

}  // namespace halotile
