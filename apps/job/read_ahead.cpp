#include "apps/job/read_ahead.hpp"

#include "engine/filter.hpp"

namespace halotile {
namespace {

// What a source's cache holds before a plan has sized it.
constexpr Index most_pixels = Index{1} << 23;
// A read cannot be interrupted, so a larger one would keep the devices waiting.
constexpr Index largest_piece = Index{1} << 20;
constexpr Index plain_piece = Index{1} << 16;

// One chunk at a time: more would start oneTBB, which waits until the drivers are loaded.
Shape piece_of(const SourceLayout& layout) {
  if (layout.chunk_bytes > 0) return layout.chunk;
  const Index rows = ceil_div(plain_piece, layout.shape.width);
  return {layout.shape.width, rows, ceil_div(rows, layout.shape.height)};
}

}  // namespace

void read_ahead(const PreparedFile& file, const std::function<bool()>& enough) try {
  Source& source = *file.input.source;
  const SourceLayout& layout = source.layout();
  const Shape piece = piece_of(layout);
  if (piece.volume() > largest_piece || enough()) return;

  const Box image = whole(layout.shape);
  const Box wanted = on_frames(file.bound.filter->footprint(file.region).front(), image.frames);
  std::vector<Box> boxes{intersect(wanted, image)};
  if (file.bound.filter->traits().border.mode == BorderMode::wrap) {
    boxes.insert(boxes.begin(), intersect(shift(wanted, 0, image.y.end), {image.x, image.y}));
  }
  const PixelBuffer buffer(layout.type, whole(piece));
  Index pixels = 0;
  for (const Box& box : boxes) {
    const Grid pieces(box, piece);
    for (Index i = 0; i < pieces.size() && pixels < most_pixels && !enough(); ++i) {
      source.read(dense_view(buffer.view().data, layout.type, pieces.piece(i)));
      pixels += piece.volume();
    }
  }
} catch (const Error&) {  // NOLINT(bugprone-empty-catch): the tile that needs it meets it again
}

}  // namespace halotile
