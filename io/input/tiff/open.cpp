#include <fmt/format.h>

#include <nlohmann/json.hpp>
#include <set>

#include "engine/error.hpp"
#include "io/input/tiff/descriptions.hpp"
#include "io/signatures.hpp"

namespace halotile {
namespace {

std::string summary_of(const TiffSeries& series) {
  const PageKind& kind = series.kind;
  return fmt::format("{}x{} {}{}{}", kind.size.width, kind.size.height, kind.type.name(),
                     kind.samples > 1 ? fmt::format(", {} samples", kind.samples) : "",
                     series.frames() > 1 ? fmt::format(", {} frames", series.frames()) : "");
}

TiffSeries choose_series(const std::string& name, std::vector<TiffSeries> all,
                         std::optional<Index> wanted, std::vector<std::string>& notes) {
  const std::vector<Index> full = full_size_series(all);
  if (wanted >= std::ssize(all))
    throw Error("{}: --series {}: it has only {} series", name, *wanted, all.size());
  if (!wanted && full.size() > 1) {
    std::vector<std::string> listed;
    for (const Index i : std::span(full).first(std::min<std::size_t>(full.size(), 5)))
      listed.push_back(fmt::format("{} ({})", i, summary_of(all[i])));
    throw Error("{}: it holds {} series; choose one with --series: {}{}", name, full.size(),
                fmt::join(listed, ", "), listed.size() < full.size() ? ", ..." : "");
  }
  if (!wanted && all.size() > 1) {
    notes.push_back(
        fmt::format("series {} is read, and its {} smaller ones are taken for previews; --series "
                    "chooses another",
                    full[0], all.size() - 1));
  }
  return std::move(all[wanted.value_or(full[0])]);
}

std::vector<Axis> axes_of(const TiffSeries& series) {
  const PageKind& kind = series.kind;
  std::vector<Axis> axes = series.outer_axes;
  const Axis samples = whole_axis(Axis::Role::channel, kind.samples, "S");
  if (kind.planar) axes.push_back(samples);
  axes.push_back(whole_axis(Axis::Role::y, kind.size.height));
  axes.push_back(whole_axis(Axis::Role::x, kind.size.width));
  if (kind.interleaved() > 1) axes.push_back(samples);
  return axes;
}

// The first page of the file has the description of a structure; a series' own has its tags.
void add_metadata(const SourceFile& file, const TiffHandle& first, const TiffSeries& series,
                  Metadata& metadata) {
  const auto own =
      std::ranges::find(series.pages, &file, [](const TiffPage& page) { return page.file.get(); });
  const bool is_first = own == series.pages.end() || own->number == 0;
  const std::optional<TiffHandle> later =
      is_first ? std::nullopt : std::optional(open_tiff(file, own->directory));
  const TiffHandle& tiff = later ? *later : first;
  add_tags(tiff, metadata);
  const std::string description =
      (series.is_described ? first : tiff).text(TIFFTAG_IMAGEDESCRIPTION);
  if (series.ome_image) return add_ome(description, *series.ome_image, metadata);
  if (imagej_axes(description)) {
    if (series.is_described)
      add_imagej(description, first.array<std::uint32_t>(tiff_tag::imagej_byte_counts),
                 first.array<std::uint8_t>(tiff_tag::imagej_metadata), metadata);
  } else if (const auto shaped = parse_shaped(description, series.kind)) {
    metadata.description = shaped->text;
  } else if (description.find("OME>") == description.npos) {
    metadata.description = description;
  }
}

StoredImage open_image(const ImageName& name, const std::shared_ptr<const SourceFile>& file,
                       const InputOptions& options) {
  StoredImage image{
      .name = name, .metadata = {.format = Format::tiff}, .files = {file->identity()}};
  const TiffHandle tiff = open_tiff(*file);
  std::vector<TiffPage> pages = read_pages(tiff, file);
  if (pages.size() > 1 && TIFFSetDirectory(tiff.get(), 0) == 0)
    tiff.fail("cannot read a page again");
  TiffSeries series = choose_series(file->name(), find_series(std::move(pages), image.notes),
                                    options.series, image.notes);
  if (series.find_pages) series.pages = series.find_pages();
  if (!series.pages[0].refusal.empty())
    throw Error("{}: {}", file->name(), series.pages[0].refusal);

  std::set<const SourceFile*> listed{file.get()};
  for (const TiffPage& page : series.pages) {
    if (listed.insert(page.file.get()).second) image.files.push_back(page.file->identity());
  }
  image.metadata.axes = axes_of(series);
  check_size(file->name(), image.metadata.axes);
  add_metadata(*file, tiff, series, image.metadata);
  // GDAL stores integers of 24 bits with the high byte first, whatever the file's byte order.
  const TiffMetadata& tags = image.metadata.tiff;
  if (series.kind.type.bits == 24 && series.kind.type.is_integer() &&
      (tags.geo.places_image() || !tags.gdal.empty())) {
    for (TiffPage& page : series.pages) page.coding.big_endian = !page.coding.big_endian;
  }
  store_series(std::move(series), image);
  return image;
}

bool list_series(const ImageName& name, const InputOptions& options, nlohmann::ordered_json& into) {
  const auto file = std::make_shared<SourceFile>(name.file);
  std::vector<std::string> notes;
  const std::vector<TiffSeries> all = find_series(read_pages(open_tiff(*file), file), notes);
  for (std::size_t i = 0; all.size() > 1 && i < all.size(); ++i)
    into["series"].push_back({{"series", i}, {"image", summary_of(all[i])}});
  return options.series || full_size_series(all).size() == 1;
}

}  // namespace

extern const InputFormat tiff_input{Format::tiff, "TIFF", is_tiff, open_image, list_series};

}  // namespace halotile
