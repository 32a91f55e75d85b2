#include "engine/per_thread.hpp"
#include "io/input/storage.hpp"

namespace halotile {
namespace {

// Samples on their way to conversion stay in a core's cache.
constexpr Index bounce_bytes = Index{256} << 10;
// Copying this much costs about as much as one more system call.
constexpr Index cheap_gap_bytes = 4096;
// Shorter rows are copied faster here than by the kernel.
constexpr Index short_row_bytes = 512;

struct Scratch {
  std::vector<iovec> rows;
  std::vector<std::byte> bounce;
};

class PlainStorage final : public Storage {
 public:
  PlainStorage(Index width, Index samples, Index sample_bytes,
               std::function<PlaneStart(Index)> locate)
      : sample_bytes_(sample_bytes),
        pixel_bytes_(samples * sample_bytes),
        row_bytes_(width * pixel_bytes_),
        locate_(std::move(locate)) {}

  void read(const ReadRequest& request) override {
    const Box& box = request.pixels.box;
    const Index wanted_bytes = box.x.size() * pixel_bytes_;
    const bool in_place = request.convert.changes_nothing() && pixel_bytes_ == sample_bytes_ &&
                          wanted_bytes >= short_row_bytes;
    const bool skips_gaps = row_bytes_ - wanted_bytes > (in_place ? 0 : cheap_gap_bytes);
    const Shape piece{in_place ? box.x.end : std::max<Index>(bounce_bytes / pixel_bytes_, 1),
                      skips_gaps ? 1
                      : in_place ? box.y.end
                                 : std::max<Index>(bounce_bytes / row_bytes_, 1),
                      1};
    for (std::size_t i = 0; i < request.planes.size(); ++i) {
      const auto [file, start] = locate_(request.planes[i]);
      const PixelView frame = request.frame(i);
      const Grid pieces(frame.box, piece);
      for (Index number = 0; number < pieces.size(); ++number) {
        const PixelView part = frame.crop(pieces.piece(number));
        const Index offset =
            start + part.box.y.begin * row_bytes_ + part.box.x.begin * pixel_bytes_;
        in_place ? read_in_place(*file, offset, part)
                 : read_converted(*file, offset, part, request);
      }
    }
  }

 private:
  static void read_in_place(const SourceFile& file, Index offset, const PixelView& pixels) {
    std::vector<iovec>& rows = per_thread<Scratch>().rows;
    rows.clear();
    for_each_row(pixels.box, [&](Index y, Index frame) {
      rows.push_back({pixels.row(y, frame), static_cast<std::size_t>(pixels.row_bytes())});
    });
    file.read(rows, offset);
  }

  void read_converted(const SourceFile& file, Index offset, const PixelView& pixels,
                      const ReadRequest& request) const {
    std::vector<std::byte>& bounce = per_thread<Scratch>().bounce;
    const std::size_t bytes =
        (pixels.box.y.size() - 1) * row_bytes_ + pixels.box.x.size() * pixel_bytes_;
    if (bounce.size() < bytes) bounce.resize(bytes);
    file.read({bounce.data(), bytes}, offset);
    request.convert({bounce.data() + request.sample * sample_bytes_, pixel_bytes_, row_bytes_},
                    pixels);
  }

  Index sample_bytes_;
  Index pixel_bytes_;
  Index row_bytes_;
  std::function<PlaneStart(Index)> locate_;
};

}  // namespace

std::unique_ptr<Storage> plain_storage(Index width, Index samples, Index sample_bytes,
                                       std::function<PlaneStart(Index plane)> locate) {
  return std::make_unique<PlainStorage>(width, samples, sample_bytes, std::move(locate));
}

std::unique_ptr<Storage> plain_storage(std::shared_ptr<const SourceFile> file, Index offset,
                                       Shape planes, Index samples, Index sample_bytes) {
  const Index plane_bytes = planes.extent().area() * samples * sample_bytes;
  file->demand(offset, planes.frames * plane_bytes);
  return plain_storage(planes.width, samples, sample_bytes,
                       [=, file = std::move(file)](Index plane) {
                         return PlaneStart{file.get(), offset + plane * plane_bytes};
                       });
}

}  // namespace halotile
