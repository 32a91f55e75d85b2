#include "io/input/chunked_storage.hpp"

#include <numeric>
#include <unordered_set>

#include "engine/error.hpp"
#include "engine/spread.hpp"

namespace halotile {
namespace {

constexpr double largest_chunk_bytes = 0x1p32;
// Decoding takes a second buffer, which for chunks up to this size is not worth counting.
constexpr Index small_chunk_bytes = Index{1} << 20;
// Until a plan says otherwise.
constexpr Index first_cache_bytes = Index{64} << 20;

class ChunkedStorage final : public Storage {
 public:
  ChunkedStorage(ChunkGrid grid, std::unique_ptr<ChunkDecoder> decoder)
      : grid_(std::move(grid)),
        y_(grid_.shape.size() - 3),
        decoder_(std::move(decoder)),
        cache_([this](Index number, ChunkCache::Bytes& bytes) { return decode(number, bytes); }) {
    limit_cache(first_cache_bytes);
  }

  Shape chunk() const override {
    return {grid_.chunk[y_ + 1], grid_.chunk[y_], y_ > 0 ? grid_.chunk[y_ - 1] : 1};
  }
  Index chunk_bytes() const override {
    constexpr Index bookkeeping = 128;
    const Index bytes = grid_.decoded_bytes();
    return (bytes > small_chunk_bytes ? 2 * bytes : bytes) + bookkeeping;
  }
  void limit_cache(Index bytes) override { cache_.set_capacity(bytes / chunk_bytes()); }
  Index holes() const override {
    const std::scoped_lock lock(holes_mutex_);
    return std::ssize(holes_);
  }

  void read(const ReadRequest& request) override {
    const std::vector<Place> places = places_of(request.planes);
    std::vector<Piece> pieces = pieces_of(request, places);
    const auto take = [&](Piece& piece, bool may_wait) {
      piece.done = cache_.visit(piece.chunk, may_wait, [&](const std::byte* bytes) {
        deliver(request, places, piece, bytes);
      });
    };
    // Neighbouring tiles want the same chunks, so each first takes those that no other is decoding.
    if (!decoder_->is_sequential())
      spread_over_cores(std::ssize(pieces), [&](Index i) { take(pieces[i], false); });
    for (Piece& piece : pieces) {
      if (piece.done) continue;
      if (decoder_->is_sequential() && !cache_.holds(piece.chunk)) {
        // The chunks on the way belong to tiles that other threads are about to read.
        for (Index on_the_way = decoder_->next_towards(piece.chunk); on_the_way < piece.chunk;
             ++on_the_way) {
          cache_.visit(on_the_way, true, [](const std::byte*) {});
        }
      }
      take(piece, true);
    }
  }

 private:
  // A plane lies in one layer of chunks, at the same depth in each.
  struct Place {
    Index layer = 0;
    Index depth = 0;
  };

  // What a request wants of one chunk.
  struct Piece {
    Index chunk;
    Rect rect;
    Interval planes;  // as positions in the request
    bool done = false;
  };

  Index chunks_along(std::size_t axis) const {
    return ceil_div(grid_.shape[axis], grid_.chunk[axis]);
  }

  std::vector<Place> places_of(std::span<const Index> planes) const {
    std::vector<Place> places;
    for (Index plane : planes) {
      Place& place = places.emplace_back();
      Index layers = 1;
      Index depths = 1;
      for (std::size_t axis = y_; axis-- > 0; plane /= grid_.shape[axis]) {
        const Index index = plane % grid_.shape[axis];
        place.layer += index / grid_.chunk[axis] * layers;
        place.depth += index % grid_.chunk[axis] * depths;
        layers *= chunks_along(axis);
        depths *= grid_.chunk[axis];
      }
    }
    return places;
  }

  std::vector<Piece> pieces_of(const ReadRequest& request, const std::vector<Place>& places) const {
    const Shape cell{grid_.chunk[y_ + 1], grid_.chunk[y_], 1};
    const Grid cells(on_frames(request.pixels.box.rect(), {0, 1}), cell);
    std::vector<Piece> pieces;
    for (Index begin = 0, end = 0; begin < std::ssize(places); begin = end) {
      while (end < std::ssize(places) && places[end].layer == places[begin].layer) ++end;
      for (Index i = 0; i < cells.size(); ++i) {
        const Rect rect = cells.piece(i).rect();
        const Index row = places[begin].layer * chunks_along(y_) + rect.y.begin / cell.height;
        const Index pixel = row * chunks_along(y_ + 1) + rect.x.begin / cell.width;
        pieces.push_back({pixel * chunks_along(y_ + 2) + request.sample / grid_.chunk[y_ + 2],
                          rect,
                          {begin, end}});
      }
    }
    return pieces;
  }

  void deliver(const ReadRequest& request, const std::vector<Place>& places, const Piece& piece,
               const std::byte* bytes) const {
    const auto [height, width, samples] =
        std::tuple(grid_.chunk[y_], grid_.chunk[y_ + 1], grid_.chunk[y_ + 2]);
    const Index pixel_bytes = samples * grid_.sample_bytes;
    for (Index i = piece.planes.begin; i < piece.planes.end; ++i) {
      const PixelView frame = request.frame(i);
      const PixelView pixels = frame.crop(on_frames(piece.rect, frame.box.frames));
      if (bytes == nullptr) {
        request.convert.fill_hole(decoder_->fill_value().data(), pixels);
        continue;
      }
      const Index pixel = (places[i].depth * height + piece.rect.y.begin % height) * width +
                          piece.rect.x.begin % width;
      request.convert({bytes + pixel * pixel_bytes + request.sample % samples * grid_.sample_bytes,
                       pixel_bytes, width * pixel_bytes},
                      pixels);
    }
  }

  bool decode(Index number, ChunkCache::Bytes& bytes) {
    bytes.resize(grid_.decoded_bytes());
    if (decoder_->decode(number, bytes)) return true;
    const std::scoped_lock lock(holes_mutex_);
    holes_.insert(number);
    return false;
  }

  const ChunkGrid grid_;
  const std::size_t y_;
  std::unique_ptr<ChunkDecoder> decoder_;
  ChunkCache cache_;
  mutable std::mutex holes_mutex_;
  std::unordered_set<Index> holes_;
};

}  // namespace

Index ChunkGrid::decoded_bytes() const {
  return std::reduce(chunk.begin(), chunk.end(), sample_bytes, std::multiplies());
}

std::vector<Index> ChunkGrid::corner_of(Index number) const {
  std::vector<Index> corner(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    const Index count = ceil_div(shape[axis], chunk[axis]);
    corner[axis] = number % count * chunk[axis];
    number /= count;
  }
  return corner;
}

std::unique_ptr<Storage> chunked_storage(const std::string& name, ChunkGrid grid,
                                         std::unique_ptr<ChunkDecoder> decoder) {
  auto bytes = static_cast<double>(grid.sample_bytes);
  for (const Index side : grid.chunk) bytes *= static_cast<double>(side);
  if (bytes < 1 || bytes > largest_chunk_bytes) {
    throw Error("{}: it claims tiles or chunks of {:.0f} bytes, and the limit is 4 GiB", name,
                bytes);
  }
  return std::make_unique<ChunkedStorage>(std::move(grid), std::move(decoder));
}

}  // namespace halotile
