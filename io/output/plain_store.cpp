// Uncompressed pixels go straight to their place in the partial file.

#include <array>

#include "io/output/store.hpp"

namespace halotile {
namespace {

class PlainStore final : public Store {
 public:
  PlainStore(const OutputSpec& spec, const Container& container, OutputFile& file)
      : spec_(spec),
        shape_(spec.shape()),
        placement_(container.place(std::array{spec.pixel_bytes()})),
        file_(file) {}

  Shape block() const override { return {1, 1, 1}; }
  std::string layout() const override {
    return fmt::format("{} {}", placement_.offsets[0], placement_.file_size);
  }
  Index space_needed() const override { return placement_.file_size; }

  void check(Progress& progress) override {
    if (!progress.empty() && file_.size() != placement_.file_size) progress = {};
  }
  void start() override { file_.allocate(placement_.file_size); }
  void write_through(const WriteAt& write, const std::function<void()>& flush) override {
    write_at_ = write;
    flush_ = flush;
  }

  Progress write(const PixelView& pixels) override {
    const Box& box = pixels.box;
    const auto row_bytes = static_cast<std::size_t>(pixels.row_bytes());
    // Rows that follow each other in the file are written by one call.
    std::vector<iovec> pieces;
    Interval run;
    for_each_row(box, [&](Index y, Index frame) {
      const Index offset = offset_of(box.x.begin, y, frame);
      if (offset != run.end) {
        write_run(pieces, run);
        run = {offset, offset};
      }
      std::byte* row = pixels.row(y, frame);
      if (!pieces.empty() && end_of(pieces.back()) == row) {
        pieces.back().iov_len += row_bytes;
      } else {
        pieces.push_back({row, row_bytes});
      }
      run.end += pixels.row_bytes();
    });
    write_run(pieces, run);
    // The pages of a panel are final only when its band is, which is about when its last one is.
    if (spec_.sync && box.x.end == shape_.width) {
      file_.write_behind({offset_of(0, box.y.begin, box.frames.begin), run.end});
    }
    return {.boxes = {box}};
  }

  void flush(bool sync) override {
    if (flush_) flush_();
    if (sync) file_.sync();
  }
  bool damaged() const override { return file_.lost_writes(); }

  std::vector<Box> missing(const Progress& progress) const override {
    return uncovered(whole(shape_), progress.boxes);
  }

  // The structure comes last, so that no program takes a partial file for an image.
  bool finish(const Progress& /*progress*/, const std::function<bool()>& /*keep_going*/) override {
    flush(false);
    placement_.write_structure(file_);
    return true;
  }

 private:
  static std::byte* end_of(const iovec& piece) {
    return static_cast<std::byte*>(piece.iov_base) + piece.iov_len;
  }

  Index offset_of(Index x, Index y, Index frame) const {
    const Index pixel = (frame * shape_.height + y) * shape_.width + x;
    return placement_.offsets[0] + pixel * bytes_per_pixel(spec_.type);
  }

  void write_run(std::vector<iovec>& pieces, Interval run) {
    if (!write_at_) {
      file_.write(pieces, run.begin);
    } else if (pieces.size() == 1) {
      write_at_({static_cast<std::byte*>(pieces[0].iov_base), pieces[0].iov_len}, run.begin);
    } else if (!pieces.empty()) {
      std::vector<std::byte> joined;
      joined.reserve(run.size());
      for (const iovec& piece : pieces) {
        joined.insert(joined.end(), static_cast<std::byte*>(piece.iov_base), end_of(piece));
      }
      write_at_(joined, run.begin);
    }
    pieces.clear();
  }

  const OutputSpec& spec_;
  Shape shape_;
  Placement placement_;
  OutputFile& file_;
  WriteAt write_at_;
  std::function<void()> flush_;
};

}  // namespace

std::unique_ptr<Store> make_plain_store(const OutputSpec& spec, const Container& container,
                                        HiddenFiles& hidden) {
  return std::make_unique<PlainStore>(spec, container, hidden.partial());
}

}  // namespace halotile
