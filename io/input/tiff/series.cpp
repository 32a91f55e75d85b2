#include "io/input/tiff/series.hpp"

#include "engine/error.hpp"
#include "io/input/tiff/descriptions.hpp"

namespace halotile {
namespace {

// Whether the file goes on after the first page's pixels, with no directory there.
bool ends_with_more_pixels(const TiffPage& page) {
  const Index end = page.blocks.empty() ? page.file->size() : page.blocks.back().end;
  return page.coding.compression == COMPRESSION_NONE && page.directory < end &&
         end + 1 < page.file->size();
}

// ImageJ and tifffile give a stack over 4 GB only one directory. Programs that cut a page out of a
// stack often keep its description, and then nothing follows that page.
bool lies_end_to_end(const std::vector<TiffPage>& pages, Index frames) {
  const TiffPage& page = pages[0];
  const Index bytes = page.kind.size.area() * page.kind.samples * page.kind.type.bytes();
  const bool has_room =
      !page.blocks.empty() && (page.file->size() - page.blocks[0].begin) / bytes >= frames;
  return pages.size() == 1 && (has_room || ends_with_more_pixels(page));
}

std::optional<TiffSeries> imagej_series(std::vector<TiffPage>& pages,
                                        std::vector<std::string>& notes) {
  const std::optional<std::vector<Axis>> axes = imagej_axes(pages[0].description);
  if (!axes) return std::nullopt;
  TiffSeries series{.kind = pages[0].kind, .is_described = true};
  for (const Axis& axis : *axes) series.add_axis(axis.size, axis.name);
  check_size(pages[0].file->name(), series.outer_axes);
  const bool alike = std::ranges::count(pages, series.kind, &TiffPage::kind) == std::ssize(pages);
  if (!alike ||
      (std::ssize(pages) != series.frames() && !lies_end_to_end(pages, series.frames()))) {
    notes.push_back(
        fmt::format("its ImageJ description of {} planes does not fit its {} pages, and is ignored",
                    series.frames(), pages.size()));
    return std::nullopt;
  }
  series.pages = std::move(pages);
  return series;
}

// A stack whose first page states its shape, at `first`.
std::optional<TiffSeries> shaped_series(const std::vector<TiffPage>& pages, std::size_t first) {
  const TiffPage& page = pages[first];
  const std::optional<ShapedDescription> shaped = parse_shaped(page.description, page.kind);
  if (!shaped) return std::nullopt;
  TiffSeries series{.kind = page.kind, .is_described = first == 0};
  for (const Axis& axis : shaped->outer_axes) series.add_axis(axis.size, axis.name);
  check_size(page.file->name(), series.outer_axes);
  const Index count = shaped->truncated ? 1 : series.frames();
  if (series.frames() == 1 || count > std::ssize(pages) - static_cast<Index>(first))
    return std::nullopt;
  const auto own = std::span(pages).subspan(first, count);
  if (std::ranges::count(own, page.kind, &TiffPage::kind) != count) return std::nullopt;
  series.pages.assign(own.begin(), own.end());
  return series;
}

bool is_reduced(const TiffSeries& series, const TiffSeries& largest) {
  const auto [width, height] = series.kind.size;
  const Extent full = largest.kind.size;
  const bool same_shape =
      std::abs(width * full.height - height * full.width) <= std::max(full.width, full.height);
  const bool is_picture = series.frames() == 1 && series.kind.type.bits < largest.kind.type.bits;
  return 3 * width * height <= full.area() && !series.ome_image &&
         (is_picture ||
          (same_shape && (series.frames() == 1 || series.frames() == largest.frames())));
}

}  // namespace

Index TiffSeries::frames() const {
  Index count = 1;
  for (const Axis& axis : outer_axes) count *= axis.size;
  return count;
}

void TiffSeries::add_axis(Index size, std::string name) {
  if (size != 1) outer_axes.push_back(whole_axis(Axis::Role::outer, size, std::move(name)));
}

std::vector<TiffSeries> find_series(std::vector<TiffPage> pages, std::vector<std::string>& notes) {
  if (std::vector<TiffSeries> images = ome_series(pages, notes); !images.empty()) return images;
  if (!std::ranges::all_of(pages, &TiffPage::auxiliary))
    std::erase_if(pages, [](const TiffPage& page) { return page.auxiliary; });
  std::vector<TiffSeries> all;
  if (std::optional<TiffSeries> stack = imagej_series(pages, notes)) {
    all.push_back(std::move(*stack));
    return all;
  }
  constexpr std::size_t most_series = 10'000;
  for (std::size_t i = 0; i < pages.size();) {
    if (all.size() > most_series)
      throw Error("{}: it holds more than {} series", pages[i].file->name(), most_series);
    if (std::optional<TiffSeries> stack = shaped_series(pages, i)) {
      i += all.emplace_back(std::move(*stack)).pages.size();
      continue;
    }
    auto same = std::ranges::find_if(all, [&](const TiffSeries& series) {
      return series.outer_axes.empty() && series.kind == pages[i].kind;
    });
    if (same == all.end()) same = all.insert(same, {.kind = pages[i].kind});
    same->pages.push_back(std::move(pages[i++]));
  }
  for (TiffSeries& series : all) {
    if (series.outer_axes.empty()) series.add_axis(std::ssize(series.pages));
  }
  return all;
}

std::vector<Index> full_size_series(const std::vector<TiffSeries>& all) {
  const TiffSeries& largest = *std::ranges::max_element(
      all, {}, [](const TiffSeries& series) { return series.kind.size.area(); });
  std::vector<Index> numbers;
  for (Index i = 0; i < std::ssize(all); ++i) {
    if (!is_reduced(all[i], largest)) numbers.push_back(i);
  }
  return numbers;
}

}  // namespace halotile
