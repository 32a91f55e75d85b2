#pragma once

#include "engine/geometry.hpp"
#include "engine/source.hpp"

namespace halotile {

// What lies beyond the image, under SciPy's names.
enum class BorderMode { reflect, mirror, nearest, wrap, constant };

struct Border {
  BorderMode mode = BorderMode::reflect;
  double value = 0;  // for `constant`
};

// The index within 0..size whose pixel stands at `index`. `constant` is mapped like `nearest`.
Index border_index(Index index, Index size, BorderMode mode);

// The smallest interval that holds `border_index` of all of `indices`.
Interval border_sources(Interval indices, Index size, BorderMode mode);

// Whether a source's own pixel type can carry the border's constant as valid data.
bool can_carry(const SourceLayout& layout, const Border& border);

// Fills `pixels`, whose box may run past the image. A constant that the source cannot carry is
// left for the device to put in.
void read_with_border(Source& source, const Border& border, const PixelView& pixels);

}  // namespace halotile
