#include "engine/border.hpp"

#include <array>
#include <cmath>
#include <cstring>

namespace halotile {
namespace {

Index modulo(Index n, Index period) { return n - round_down(n, period); }

// The parts of an axis before, on and after the image.
std::array<Interval, 3> split_at_edges(Interval axis, Index size) {
  return {Interval{axis.begin, std::min<Index>(axis.end, 0)}, intersect(axis, {0, size}),
          Interval{std::max(axis.begin, size), axis.end}};
}

template <typename Pixel>
void gather(const PixelView& from, const PixelView& to, Extent image, BorderMode mode) {
  const bool same_columns = Interval{0, image.width}.contains(to.box.x);
  std::vector<Index> columns;
  for (Index x = to.box.x.begin; x < to.box.x.end && !same_columns; ++x) {
    columns.push_back(border_index(x, image.width, mode) - from.box.x.begin);
  }
  for_each_row(to.box, [&](Index y, Index frame) {
    const Index source_y = border_index(y, image.height, mode);
    auto* target = to.row<Pixel>(y, frame);
    if (same_columns) {
      std::memcpy(target, from.at(to.box.x.begin, source_y, frame), to.row_bytes());
    } else {
      const auto* row = from.row<Pixel>(source_y, frame);
      for (const Index column : columns) *target++ = row[column];
    }
  });
}

// Fills `outside`, one of the eight pieces around `inside`, which has been read.
template <typename Pixel>
void fill_piece(Source& source, const Border& border, const PixelView& inside,
                const PixelView& outside) {
  const Box& box = outside.box;
  if (border.mode == BorderMode::constant) {
    const Pixel value = can_carry(source.layout(), border) ? static_cast<Pixel>(border.value) : 0;
    for_each_row(box, [&](Index y, Index frame) {
      std::fill_n(outside.row<Pixel>(y, frame), box.x.size(), value);
    });
    return;
  }
  const Extent image = source.layout().shape.extent();
  const Box origin{border_sources(box.x, image.width, border.mode),
                   border_sources(box.y, image.height, border.mode), box.frames};
  if (inside.box.contains(origin)) return gather<Pixel>(inside, outside, image, border.mode);
  if (border.mode == BorderMode::wrap && origin.shape() == box.shape() &&
      origin.x.begin == border_index(box.x.begin, image.width, border.mode) &&
      origin.y.begin == border_index(box.y.begin, image.height, border.mode)) {
    return source.read(outside.shifted(origin.x.begin - box.x.begin, origin.y.begin - box.y.begin));
  }
  const PixelBuffer distant(outside.type, origin);
  source.read(distant.view());
  gather<Pixel>(distant.view(), outside, image, border.mode);
}

}  // namespace

Index border_index(Index index, Index size, BorderMode mode) {
  if (0 <= index && index < size) return index;
  switch (mode) {
    case BorderMode::reflect: {
      const Index phase = modulo(index, 2 * size);
      return std::min(phase, 2 * size - 1 - phase);
    }
    case BorderMode::mirror: {
      const Index period = std::max<Index>(2 * size - 2, 1);
      const Index phase = modulo(index, period);
      return std::min(phase, period - phase);
    }
    case BorderMode::wrap:
      return modulo(index, size);
    default:
      return std::clamp<Index>(index, 0, size - 1);
  }
}

Interval border_sources(Interval indices, Index size, BorderMode mode) {
  const auto [before, inside, after] = split_at_edges(indices, size);
  Interval sources = inside.empty() ? Interval{size, 0} : inside;
  for (const Interval outside : {before, after}) {
    for (Index i = outside.begin; i < outside.end && sources.size() < size; ++i) {
      const Index source = border_index(i, size, mode);
      sources = hull(sources, {source, source + 1});
    }
  }
  return sources;
}

bool can_carry(const SourceLayout& layout, const Border& border) {
  if (border.mode != BorderMode::constant || layout.type != PixelType::uint16) return true;
  const double value = border.value;
  return value >= 0 && value <= 65535 && value == std::floor(value) && !std::signbit(value) &&
         layout.nodata != value;
}

void read_with_border(Source& source, const Border& border, const PixelView& pixels) {
  const Shape image = source.layout().shape;
  const PixelView inside = pixels.crop(intersect(pixels.box, whole(image)));
  source.read(inside);
  for (const Interval y : split_at_edges(pixels.box.y, image.height)) {
    for (const Interval x : split_at_edges(pixels.box.x, image.width)) {
      const Box piece{x, y, pixels.box.frames};
      if (piece.empty() || piece == inside.box) continue;
      if (pixels.type == PixelType::uint16) {
        fill_piece<std::uint16_t>(source, border, inside, pixels.crop(piece));
      } else {
        fill_piece<float>(source, border, inside, pixels.crop(piece));
      }
    }
  }
}

}  // namespace halotile
