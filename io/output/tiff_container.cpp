// A TIFF output is laid out as:
//
//   header | size of the file | "halotile " and the record | pixels | directories
//
// The third part is the value of the Software tag. A program that copies that tag to a file of its
// own stores it elsewhere, so such a file is not taken for an output.

#include "io/output/tiff_container.hpp"

#include <tiff.h>

#include <cstring>
#include <limits>

#include "io/output/carry/to_tiff.hpp"
#include "io/signatures.hpp"

namespace halotile {
namespace {

constexpr Index size_offset = 16;
constexpr Index software_offset = 24;
constexpr std::string_view software_prefix = "halotile ";
constexpr Index largest_long = std::numeric_limits<std::uint32_t>::max();

BlockCoding choose_coding(const OutputSpec& spec, bool for_imagej) {
  const auto [width, height] = spec.extent;
  BlockCoding coding{.compression = spec.compression};
  if (spec.compression != Compression::none && !for_imagej) {
    coding.prediction =
        spec.type == PixelType::float32 ? Prediction::floating_point : Prediction::horizontal;
  }
  // ImageJ reads neither tiles nor predictors. Tiles would pad a narrow image for nothing.
  coding.padded = coding.prediction != Prediction::none && width > 2 * usual_block_side;
  if (coding.padded && coding.prediction == Prediction::floating_point &&
      spec.compression == Compression::deflate) {
    // Rows this long let each byte plane be coded in its own way, which is twice as fast.
    constexpr Index long_row = 1024;
    const Index rows = block_side(usual_block_pixels / long_row, spec.preferred_block.height);
    coding.block = {round_up(ceil_div(width, std::max<Index>(width / long_row, 1)), 16),
                    std::min(rows, round_up(height, 16))};
  } else if (coding.padded) {
    coding.block = {
        std::min(block_side(usual_block_side, spec.preferred_block.width), round_up(width, 16)),
        std::min(block_side(usual_block_side, spec.preferred_block.height), round_up(height, 16))};
  } else {
    Index rows = std::max<Index>(1, usual_block_pixels / width);
    if (spec.compression != Compression::none) rows = block_side(rows, spec.preferred_block.height);
    coding.block = {width, std::min(rows, height)};
  }
  return coding;
}

class TiffContainer final : public Container {
 public:
  explicit TiffContainer(const OutputSpec& spec)
      : spec_(spec),
        carried_(carry_to_tiff(spec)),
        coding_(choose_coding(spec, carried_.for_imagej)),
        blocks_per_page_(Grid(on_frames(whole(spec.extent), {0, 1}), coding_.block).size()),
        software_(tiff_text(std::string(software_prefix) + spec.record)) {
    if (std::max(spec.extent.width, spec.extent.height) > largest_long) {
      throw Error("{}: a side of {}x{} is too long for TIFF; write a .h5 file",
                  spec.name.path.string(), spec.extent.width, spec.extent.height);
    }
    software_.stored_at = software_offset;
  }

  BlockCoding coding() const override { return coding_; }
  const std::vector<std::string>& notes() const override { return carried_.notes; }

  Placement place(std::span<const Index> sizes) const override {
    Layout layout{.bounds = {round_up(software_offset + software_.count, pixel_alignment)}};
    for (const Index size : sizes) layout.bounds.push_back(layout.bounds.back() + size);

    const auto measure = [&] { return emit_directories(layout, [](std::string_view, Index) {}); };
    layout.big = layout.bounds.back() > largest_long;
    Index file_size = measure();
    if (file_size > largest_long && !layout.big) {
      layout.big = true;
      file_size = measure();
    }
    const auto write_structure = [this, layout, file_size](OutputFile& file) {
      emit_directories(layout,
                       [&](std::string_view bytes, Index at) { file.write(bytes_of(bytes), at); });
      const std::string head = tiff_header(layout.first_directory(), layout.big) +
                               tiff_longs(std::span(&file_size, 1), true).bytes + software_.bytes;
      file.write(bytes_of(head), 0);
    };
    return {{layout.bounds.begin(), layout.bounds.end() - 1}, file_size, write_structure};
  }

 private:
  struct Layout {
    std::vector<Index> bounds;  // where each block starts, and where the last one ends
    bool big = false;

    Index first_directory() const { return round_up(bounds.back(), 8); }
  };

  // The bytes of the file that a strip or tile takes.
  Interval bytes_of_block(const Layout& layout, Index page, Index block) const {
    if (spec_.compression != Compression::none) {
      const Index number = page * blocks_per_page_ + block;
      return {layout.bounds[number], layout.bounds[number + 1]};
    }
    const Index height = spec_.extent.height;
    const auto row_offset = [&](Index y) {
      const Index row = page * height + std::min(y, height);
      return layout.bounds[0] + row * spec_.extent.width * bytes_per_pixel(spec_.type);
    };
    return {row_offset(block * coding_.block.height),
            row_offset((block + 1) * coding_.block.height)};
  }

  TiffFields page_fields() const {
    TiffFields fields = carried_.every_page;
    const auto set_short = [&](std::uint32_t tag, Index value) {
      fields[tag] = tiff_shorts({static_cast<std::uint16_t>(value)});
    };
    fields[TIFFTAG_IMAGEWIDTH] = tiff_long(spec_.extent.width);
    fields[TIFFTAG_IMAGELENGTH] = tiff_long(spec_.extent.height);
    set_short(TIFFTAG_BITSPERSAMPLE, 8 * bytes_per_pixel(spec_.type));
    set_short(TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    set_short(TIFFTAG_SAMPLESPERPIXEL, 1);
    set_short(TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG);
    set_short(TIFFTAG_SAMPLEFORMAT, spec_.type == PixelType::float32 ? SAMPLEFORMAT_IEEEFP
                                    : spec_.type == PixelType::int32 ? SAMPLEFORMAT_INT
                                                                     : SAMPLEFORMAT_UINT);
    set_short(TIFFTAG_COMPRESSION, spec_.compression == Compression::none ? COMPRESSION_NONE
                                   : spec_.compression == Compression::zstd
                                       ? COMPRESSION_ZSTD
                                       : COMPRESSION_ADOBE_DEFLATE);
    if (coding_.prediction != Prediction::none) {
      const bool floats = coding_.prediction == Prediction::floating_point;
      set_short(TIFFTAG_PREDICTOR, floats ? PREDICTOR_FLOATINGPOINT : PREDICTOR_HORIZONTAL);
    }
    if (coding_.padded) fields[TIFFTAG_TILEWIDTH] = tiff_long(coding_.block.width);
    fields[coding_.padded ? TIFFTAG_TILELENGTH : TIFFTAG_ROWSPERSTRIP] =
        tiff_long(coding_.block.height);
    return fields;
  }

  // Gives the directories to `emit` a megabyte at a time, and returns where they end.
  Index emit_directories(const Layout& layout,
                         const std::function<void(std::string_view, Index)>& emit) const {
    constexpr std::size_t piece_size = 1 << 20;
    TiffFields fields = page_fields();
    fields.insert(carried_.first_page.begin(), carried_.first_page.end());
    fields[TIFFTAG_SOFTWARE] = software_;

    const Index pages = spec_.shape().frames;
    std::vector<Index> offsets(blocks_per_page_);
    std::vector<Index> sizes(blocks_per_page_);
    std::string bytes;
    Index base = layout.first_directory();
    for (Index page = 0; page < pages; ++page) {
      for (Index block = 0; block < blocks_per_page_; ++block) {
        const Interval stored = bytes_of_block(layout, page, block);
        offsets[block] = stored.begin;
        sizes[block] = stored.size();
      }
      const bool tiled = coding_.padded;
      fields[tiled ? TIFFTAG_TILEOFFSETS : TIFFTAG_STRIPOFFSETS] = tiff_longs(offsets, layout.big);
      fields[tiled ? TIFFTAG_TILEBYTECOUNTS : TIFFTAG_STRIPBYTECOUNTS] =
          tiff_longs(sizes, layout.big);
      const bool last = page + 1 == pages;
      append_tiff_directory(bytes, base, fields, layout.big, last);
      if (page == 0) {
        fields.erase(TIFFTAG_SOFTWARE);
        for (const auto& field : carried_.first_page) fields.erase(field.first);
      }
      if (last || bytes.size() >= piece_size) {
        emit(bytes, base);
        base += std::ssize(bytes);
        bytes.clear();
      }
    }
    return base;
  }

  const OutputSpec& spec_;
  CarriedTiff carried_;
  BlockCoding coding_;
  Index blocks_per_page_;
  TiffField software_;
};

}  // namespace

std::unique_ptr<Container> make_tiff_container(const OutputSpec& spec) {
  return std::make_unique<TiffContainer>(spec);
}

std::optional<ExistingOutput> inspect_tiff(const std::filesystem::path& /*path*/,
                                           const OutputFile& file) {
  using Kind = ExistingOutput::Kind;
  if (!is_tiff(file)) return std::nullopt;
  std::string head;
  const auto read_head = [&](std::size_t size) {
    head.resize(size);
    head.resize(file.read(std::as_writable_bytes(std::span(head)), 0));
    return head.size() == size;
  };
  bool more = read_head(pixel_alignment);
  constexpr std::size_t record_offset = software_offset + software_prefix.size();
  if (head.size() < record_offset ||
      head.compare(software_offset, software_prefix.size(), software_prefix) != 0) {
    return ExistingOutput{Kind::foreign_tiff};
  }
  Index written_size = 0;
  std::memcpy(&written_size, &head[size_offset], sizeof written_size);
  constexpr std::size_t longest_record = 64 << 20;
  while (more && head.find('\0', record_offset) == head.npos && head.size() < longest_record) {
    more = read_head(2 * head.size());
  }
  const std::size_t end = head.find('\0', record_offset);
  if (end == head.npos || file.size() < written_size) return ExistingOutput{Kind::ours_damaged};
  return ExistingOutput{Kind::ours, head.substr(record_offset, end - record_offset)};
}

}  // namespace halotile
