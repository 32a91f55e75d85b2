#include "kernels/mean_source.hpp"

#include <cmath>
#include <mutex>

#include "engine/sums.hpp"

namespace halotile {
namespace {

// The pixels that are summed, and kept, together.
constexpr Index piece_pixels = Index{1} << 17;

class MeanSource final : public Source {
 public:
  MeanSource(std::shared_ptr<Source> source, std::vector<Interval> frames, bool of_rows,
             Index keep_bytes)
      : source_(std::move(source)), frames_(std::move(frames)), of_rows_(of_rows) {
    const SourceLayout& inner = source_->layout();
    const Shape shape{inner.shape.width, of_rows ? 1 : inner.shape.height, 1};
    layout_ = {.shape = shape,
               .type = PixelType::float32,
               .may_hold_nodata = inner.may_hold_nodata,
               .chunk = inner.chunk,
               .chunk_bytes = inner.chunk_bytes};
    // A mean of rows is always kept: each tile would read the whole source again.
    if (of_rows || 4 * shape.volume() <= keep_bytes) {
      kept_bytes_ = 4 * shape.volume();
      piece_ = piece_of(shape.width, inner.chunk.height);
      kept_ = std::vector<Kept>(Grid(whole(shape), piece_).size());
      layout_.chunk = shape;
      layout_.chunk_bytes += kept_bytes_;
    }
  }

  const SourceLayout& layout() const override { return layout_; }
  void limit_cache(Index bytes) override { source_->limit_cache(bytes - kept_bytes_); }

  void read(const PixelView& pixels) override {
    if (kept_.empty()) {
      const Grid pieces(pixels.box, piece_of(layout_.shape.width, 1));
      for (Index i = 0; i < pieces.size(); ++i) average(pixels.crop(pieces.piece(i)));
      return;
    }
    const Grid pieces(whole(layout_.shape), piece_);
    const Interval wanted = cells(pixels.box.y, piece_.height);
    for (Index i = wanted.begin; i < wanted.end; ++i) {
      Kept& kept = kept_[i];
      std::unique_lock lock(kept.mutex);
      if (!kept.pixels) {
        PixelBuffer mean(PixelType::float32, pieces.piece(i));
        average(mean.view());
        kept.pixels = std::move(mean);
      }
      const PixelView view = kept.pixels->view();
      lock.unlock();
      copy_pixels(view, pixels);
    }
  }

 private:
  struct Kept {
    std::mutex mutex;
    std::optional<PixelBuffer> pixels;
  };

  // Whole rows, and whole chunks so that each is decoded once.
  static Shape piece_of(Index width, Index chunk_height) {
    return {width, round_up(ceil_div(piece_pixels, width), chunk_height), 1};
  }

  void average(const PixelView& mean) const {
    const SourceLayout& inner = source_->layout();
    const Box& box = mean.box;
    const Index width = box.x.size();
    const float mark = inner.nodata_mark();
    std::vector<double> sums(box.volume());
    std::vector<double> counts(box.volume());
    const Interval rows = of_rows_ ? Interval{0, inner.shape.height} : box.y;
    const Shape piece = piece_of(inner.shape.width, 1);
    const PixelBuffer buffer(inner.type,
                             whole(Shape{width, std::min(piece.height, rows.size()), 1}));
    for (const Interval frames : frames_) {
      const Grid pieces({box.x, rows, frames}, piece);
      for (Index i = 0; i < pieces.size(); ++i) {
        const PixelView stored = dense_view(buffer.view().data, inner.type, pieces.piece(i));
        source_->read(stored);
        for_each_row(stored.box, [&](Index y, Index frame) {
          const Index at = of_rows_ ? 0 : (y - box.y.begin) * width;
          add_valid_pixels(stored, y, frame, mark, &sums[at], &counts[at]);
        });
      }
    }
    for_each_row(box, [&](Index y, Index frame) {
      const Index at = (y - box.y.begin) * width;
      auto* row = mean.row<float>(y, frame);
      for (Index x = 0; x < width; ++x) row[x] = static_cast<float>(sums[at + x] / counts[at + x]);
    });
  }

  std::shared_ptr<Source> source_;
  std::vector<Interval> frames_;
  bool of_rows_;
  SourceLayout layout_;
  Index kept_bytes_ = 0;
  Shape piece_;
  std::vector<Kept> kept_;
};

}  // namespace

std::shared_ptr<Source> mean_of(std::shared_ptr<Source> source, std::vector<Interval> frames,
                                bool of_rows, Index keep_bytes) {
  const Shape shape = source->layout().shape;
  if (shape.frames == 1 && (!of_rows || shape.height == 1)) return source;
  return std::make_shared<MeanSource>(std::move(source), std::move(frames), of_rows, keep_bytes);
}

}  // namespace halotile
