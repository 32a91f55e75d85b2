// Chooses how the pages of a series are read.

#include "engine/error.hpp"
#include "io/input/tiff/decoder.hpp"
#include "io/input/tiff/series.hpp"

namespace halotile {
namespace {

// No codec makes more of a byte than zstd does of a run, LERC's constant tiles aside.
constexpr Index best_ratio = 1 << 16;

// Whether each of its planes is one run of whole samples.
bool is_plain(const TiffPage& page) {
  const PageCoding& coding = page.coding;
  if (coding.compression != COMPRESSION_NONE || coding.reversed_bits ||
      coding.block.width != page.kind.size.width ||
      page.kind.type.bits != 8 * page.kind.type.bytes()) {
    return false;
  }
  const Index per_plane = std::ssize(page.blocks) / page.kind.planes();
  for (Index i = 0; i < std::ssize(page.blocks); ++i) {
    const Index top = i % per_plane * coding.block.height;
    const Index rows = std::min(coding.block.height, page.kind.size.height - top);
    const Interval block = page.blocks[i];
    if (block.size() < rows * page.row_bytes() ||
        block.begin != page.blocks[i - i % per_plane].begin + top * page.row_bytes())
      return false;
  }
  return true;
}

void check_page(const TiffPage& page) {
  if (!page.refusal.empty()) throw Error("{}: {}", page.file->name(), page.refusal);
  const Extent block = page.coding.block;
  const bool is_stored = page.coding.compression == COMPRESSION_NONE;
  const Index per_plane = std::ssize(page.blocks) / page.kind.planes();
  const Index across = ceil_div(page.kind.size.width, block.width);
  Index end = 0;
  for (Index i = 0; i < std::ssize(page.blocks); ++i) {
    const Interval bytes = page.blocks[i];
    const Index rows =
        std::min(block.height, page.kind.size.height - i % per_plane / across * block.height);
    if (bytes.empty()) continue;
    const double needed = static_cast<double>(rows) * static_cast<double>(page.row_bytes());
    if (is_stored && needed < 0x1p60) page.file->demand(bytes.begin, static_cast<Index>(needed));
    if (page.coding.compression != COMPRESSION_LERC &&
        needed > static_cast<double>(bytes.size()) * (is_stored ? 1 : best_ratio)) {
      throw Error(
          "{}: it claims a size of {}x{}, but strip or tile {} of page {} has only {} bytes for "
          "{:.0f}",
          page.file->name(), page.kind.size.width, page.kind.size.height, i, page.number,
          bytes.size(), needed);
    }
    if (!is_stored) end = std::max(end, bytes.end);
  }
  page.file->demand(0, end);
}

// Pages that differ in their codec, strips or tiles.
class MixedStorage final : public Storage {
 public:
  explicit MixedStorage(std::vector<TiffPage> pages) : planes_per_page_(pages[0].kind.planes()) {
    std::vector<std::vector<TiffPage>> groups;
    for (TiffPage& page : pages) {
      auto group =
          std::ranges::find(groups, page.coding, [](const auto& g) { return g[0].coding; });
      if (group == groups.end()) group = groups.emplace(group);
      places_.emplace_back(group - groups.begin(), group->size());
      group->push_back(std::move(page));
    }
    for (std::vector<TiffPage>& group : groups) parts_.push_back(decoded_pages(std::move(group)));
  }

  void read(const ReadRequest& request) override {
    for (std::size_t i = 0; i < request.planes.size(); ++i) {
      const auto [part, page] = places_[request.planes[i] / planes_per_page_];
      const Index plane = page * planes_per_page_ + request.planes[i] % planes_per_page_;
      parts_[part]->read({{&plane, 1}, request.sample, request.frame(i), request.convert});
    }
  }

  Shape chunk() const override { return parts_[0]->chunk(); }
  Index chunk_bytes() const override { return sum(&Storage::chunk_bytes); }
  Index holes() const override { return sum(&Storage::holes); }
  void limit_cache(Index bytes) override {
    for (const auto& part : parts_) part->limit_cache(bytes / chunk_bytes() * part->chunk_bytes());
  }

 private:
  Index sum(Index (Storage::*figure)() const) const {
    Index total = 0;
    for (const auto& part : parts_) total += (*part.*figure)();
    return total;
  }

  Index planes_per_page_;
  std::vector<std::unique_ptr<Storage>> parts_;
  std::vector<std::pair<Index, Index>> places_;  // of each page: its part, and its number there
};

}  // namespace

void store_series(TiffSeries series, StoredImage& image) {
  std::vector<TiffPage>& pages = series.pages;
  std::ranges::for_each(pages, check_page);
  const PageKind kind = pages[0].kind;
  const PageCoding coding = pages[0].coding;
  image.codec = codec_text(coding);
  image.layout = coding.tiled
                     ? fmt::format("tiles of {}x{}", coding.block.width, coding.block.height)
                     : fmt::format("strips of {} rows", coding.block.height);
  image.metadata.sample_type = kind.type;

  const bool plain = std::ranges::all_of(pages, [&](const TiffPage& page) {
    return is_plain(page) && page.coding.big_endian == coding.big_endian;
  });
  image.metadata.sample_type.big_endian = plain && coding.big_endian;
  if (std::ssize(pages) < series.frames()) {
    if (!plain)
      throw Error("{}: it describes {} frames, but has one page", pages[0].file->name(),
                  series.frames());
    image.storage =
        plain_storage(pages[0].file, pages[0].blocks[0].begin,
                      {kind.size.width, kind.size.height, series.frames() * kind.planes()},
                      kind.interleaved(), kind.type.bytes());
  } else if (plain) {
    image.storage = plain_storage(
        kind.size.width, kind.interleaved(), kind.type.bytes(),
        [pages = std::move(pages), planes = kind.planes()](Index plane) {
          const TiffPage& page = pages[plane / planes];
          return PlaneStart{page.file.get(),
                            page.blocks[plane % planes * (std::ssize(page.blocks) / planes)].begin};
        });
  } else if (std::ranges::count(pages, coding, &TiffPage::coding) == std::ssize(pages)) {
    image.storage = decoded_pages(std::move(pages));
  } else {
    image.storage = std::make_shared<MixedStorage>(std::move(pages));
  }
}

}  // namespace halotile
