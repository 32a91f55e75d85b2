#include "io/input/tiff/pages.hpp"

#include "engine/error.hpp"
#include "io/input/stored_image.hpp"

namespace halotile {
namespace {

constexpr Index most_blocks = Index{1} << 23;

template <typename T>
T field(const TiffHandle& tiff, std::uint32_t tag) {
  T value{};
  TIFFGetFieldDefaulted(tiff.get(), tag, &value);
  return value;
}

PageKind kind_of(const TiffHandle& tiff) {
  using enum SampleType::Kind;
  const auto format = field<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT);
  const Index samples = field<std::uint16_t>(tiff, TIFFTAG_SAMPLESPERPIXEL);
  return {.size = {field<std::uint32_t>(tiff, TIFFTAG_IMAGEWIDTH),
                   field<std::uint32_t>(tiff, TIFFTAG_IMAGELENGTH)},
          .samples = samples,
          .planar = samples > 1 &&
                    field<std::uint16_t>(tiff, TIFFTAG_PLANARCONFIG) == PLANARCONFIG_SEPARATE,
          .type = {format == SAMPLEFORMAT_IEEEFP ? floating
                   : format == SAMPLEFORMAT_INT  ? signed_integer
                                                 : unsigned_integer,
                   field<std::uint16_t>(tiff, TIFFTAG_BITSPERSAMPLE)}};
}

// libtiff hides the predictor of a codec for which it has none, but tifffile writes such files.
std::uint16_t predictor_in_directory(const TiffHandle& tiff, const SourceFile& file) {
  const bool big = TIFFIsBigTIFF(tiff.get()) != 0;
  const auto short_at = [&](Index offset) {
    std::uint16_t value = 0;
    file.read(std::as_writable_bytes(std::span(&value, 1)), offset);
    return TIFFIsByteSwapped(tiff.get()) != 0 ? byte_swapped(value) : value;
  };
  const auto directory = static_cast<Index>(TIFFCurrentDirOffset(tiff.get()));
  const Index entries = short_at(directory + (big && TIFFIsBigEndian(tiff.get()) != 0 ? 6 : 0));
  for (Index i = 0; i < entries; ++i) {
    const Index entry = directory + (big ? 8 + 20 * i : 2 + 12 * i);
    if (short_at(entry) == TIFFTAG_PREDICTOR) return short_at(entry + (big ? 12 : 8));
  }
  return PREDICTOR_NONE;
}

PageCoding coding_of(const TiffHandle& tiff, const SourceFile& file, Extent size) {
  PageCoding coding{
      .tiled = TIFFIsTiled(tiff.get()) != 0,
      .big_endian = TIFFIsBigEndian(tiff.get()) != 0,
      .reversed_bits = field<std::uint16_t>(tiff, TIFFTAG_FILLORDER) == FILLORDER_LSB2MSB,
      .compression = field<std::uint16_t>(tiff, TIFFTAG_COMPRESSION)};
  coding.block =
      coding.tiled
          ? Extent{field<std::uint32_t>(tiff, TIFFTAG_TILEWIDTH),
                   field<std::uint32_t>(tiff, TIFFTAG_TILELENGTH)}
          : Extent{size.width,
                   std::min<Index>(field<std::uint32_t>(tiff, TIFFTAG_ROWSPERSTRIP), size.height)};
  const TIFFField* predictor = TIFFFindField(tiff.get(), TIFFTAG_PREDICTOR, TIFF_ANY);
  if (coding.compression == COMPRESSION_PACKBITS) {
    coding.predictor = predictor_in_directory(tiff, file);
  } else if (predictor != nullptr && TIFFFieldIsAnonymous(predictor) == 0) {
    coding.predictor = tiff.scalar<std::uint16_t>(TIFFTAG_PREDICTOR).value_or(PREDICTOR_NONE);
  }
  return coding;
}

std::string refusal_of(const TiffHandle& tiff, const TiffPage& page) {
  const auto photometric = tiff.scalar<std::uint16_t>(TIFFTAG_PHOTOMETRIC);
  const SampleType type = page.kind.type;
  const std::uint16_t predictor = page.coding.predictor;
  if (photometric == PHOTOMETRIC_PALETTE) {
    return "it has a palette, so its values are colour indices and not intensities";
  }
  if (field<std::uint16_t>(tiff, TIFFTAG_SAMPLEFORMAT) > SAMPLEFORMAT_VOID)
    return "its samples are complex numbers";
  if (field<std::uint32_t>(tiff, TIFFTAG_IMAGEDEPTH) > 1)
    return "its pages are volumes (ImageDepth)";
  std::uint16_t across = 1;
  std::uint16_t down = 1;
  if (photometric == PHOTOMETRIC_YCBCR && page.coding.compression != COMPRESSION_JPEG) {
    TIFFGetFieldDefaulted(tiff.get(), TIFFTAG_YCBCRSUBSAMPLING, &across, &down);
  }
  if (across * down > 1) return "its colours are subsampled YCbCr";
  const bool whole_words = type.bits == 8 * type.bytes();
  if (type.is_integer() ? type.bits < 1 || (type.bits > 32 && type.bits != 64)
                        : type.bits != 24 && (!whole_words || type.bits < 16)) {
    return fmt::format("its samples are {}, which is not read", type.name());
  }
  if (predictor > PREDICTOR_FLOATINGPOINT || (predictor == PREDICTOR_HORIZONTAL && !whole_words) ||
      (predictor == PREDICTOR_FLOATINGPOINT && type.bits % 8 != 0)) {
    return fmt::format("it has predictor {} on {}, which is not read", predictor, type.name());
  }
  return {};
}

std::vector<Interval> blocks_of(const TiffHandle& tiff, const TiffPage& page, Index blocks_left) {
  const auto [width, height] = page.kind.size;
  const Extent block = page.coding.block;
  check_size(tiff.name(), {whole_axis(Axis::Role::y, height), whole_axis(Axis::Role::x, width),
                           whole_axis(Axis::Role::channel, page.kind.samples)});
  if (block.width < 1 || block.height < 1) tiff.fail("its strips or tiles have no size");
  const Index count =
      ceil_div(width, block.width) * ceil_div(height, block.height) * page.kind.planes();
  // Each takes at least two bytes of the file for its offset.
  if (count > std::min(blocks_left, page.file->size() / 2)) {
    throw Error(
        "{}: it claims a size of {}x{} in {} strips or tiles, more than its {} bytes hold or the "
        "limit of 2^23",
        tiff.name(), width, height, count, page.file->size());
  }
  std::vector<Interval> blocks(count);
  for (Index i = 0; i < count; ++i) {
    int no_offset = 0;
    int no_size = 0;
    constexpr std::uint64_t far = std::uint64_t{1} << 61;
    const auto offset =
        static_cast<Index>(std::min(TIFFGetStrileOffsetWithErr(tiff.get(), i, &no_offset), far));
    const auto size =
        static_cast<Index>(std::min(TIFFGetStrileByteCountWithErr(tiff.get(), i, &no_size), far));
    if (no_offset != 0 || no_size != 0)
      tiff.fail("its list of strips or tiles is truncated or damaged");
    blocks[i] = {offset, offset + (offset == 0 ? 0 : size)};
  }
  return blocks;
}

}  // namespace

// "m" keeps the file out of resident memory, and "c" leaves large strips as they are.
TiffHandle open_tiff(const SourceFile& file, Index directory) {
  TiffHandle tiff(file.identity().path, "rmc");
  if (directory != 0 && TIFFCurrentDirOffset(tiff.get()) != static_cast<std::uint64_t>(directory) &&
      TIFFSetSubDirectory(tiff.get(), directory) == 0) {
    tiff.fail("cannot read a page again");
  }
  return tiff;
}

std::vector<TiffPage> read_pages(const TiffHandle& tiff,
                                 const std::shared_ptr<const SourceFile>& file) {
  std::vector<TiffPage> pages;
  for (Index blocks_left = most_blocks;;) {
    TiffPage page{.file = file,
                  .number = std::ssize(pages),
                  .directory = static_cast<Index>(TIFFCurrentDirOffset(tiff.get())),
                  .kind = kind_of(tiff)};
    page.coding = coding_of(tiff, *file, page.kind.size);
    page.auxiliary = (field<std::uint32_t>(tiff, TIFFTAG_SUBFILETYPE) &
                      (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) != 0;
    page.refusal = refusal_of(tiff, page);
    // Later pages matter only where they start a series.
    page.description = tiff.text(TIFFTAG_IMAGEDESCRIPTION);
    if (!pages.empty() && !page.description.starts_with("{\"shape\"")) page.description = {};
    if (page.refusal.empty()) page.blocks = blocks_of(tiff, page, blocks_left);
    blocks_left -= std::ssize(page.blocks);
    pages.push_back(std::move(page));

    if (TIFFLastDirectory(tiff.get()) != 0) return pages;
    tiff.forget_errors();
    if (TIFFReadDirectory(tiff.get()) == 0) {
      tiff.fail(fmt::format(
          "it is truncated or damaged: the page after page {} cannot be read from its {} bytes",
          pages.size() - 1, file->size()));
    }
  }
}

}  // namespace halotile
