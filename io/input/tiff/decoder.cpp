#include "io/input/tiff/decoder.hpp"

#include <array>
#include <map>

#include "io/input/chunked_storage.hpp"
#include "io/input/decompress.hpp"
#include "io/input/tiff/rows.hpp"

namespace halotile {
namespace {

// A strip beyond this size is decoded as a stream, in bands of half of it.
constexpr Index largest_whole_strip = Index{2} << 20;
constexpr Index stream_feed_bytes = Index{256} << 10;
// Streams that a region leaves unfinished are dropped beyond this number.
constexpr std::size_t most_streams = 64;

struct Codec {
  std::uint16_t tag;
  std::string_view name;
  MakeDecompressor make;  // null where libtiff decodes it
};

constexpr std::array<Codec, 12> codecs{{
    {COMPRESSION_NONE, "none", stored_bytes},
    {COMPRESSION_ADOBE_DEFLATE, "deflate", deflate_decompressor},
    {COMPRESSION_DEFLATE, "deflate", deflate_decompressor},
    {COMPRESSION_LZW, "lzw", lzw_decompressor},
    {COMPRESSION_ZSTD, "zstd", zstd_decompressor},
    {COMPRESSION_LZMA, "lzma", lzma_decompressor},
    {COMPRESSION_PACKBITS, "packbits", packbits_decompressor},
    {COMPRESSION_LERC, "lerc", nullptr},
    {COMPRESSION_WEBP, "webp", nullptr},
    {COMPRESSION_CCITTRLE, "ccitt", nullptr},
    {COMPRESSION_CCITTFAX3, "ccitt", nullptr},
    {COMPRESSION_CCITTFAX4, "ccitt", nullptr},
}};

const Codec* find_codec(std::uint16_t tag) {
  const auto* found = std::ranges::find(codecs, tag, &Codec::tag);
  return found == codecs.end() ? nullptr : found;
}

std::string codec_name(std::uint16_t tag) {
  if (const Codec* codec = find_codec(tag)) return std::string(codec->name);
  const TIFFCodec* known = TIFFFindCODEC(tag);
  constexpr std::array<std::uint16_t, 4> jpeg_2000{33003, 33004, 33005, COMPRESSION_JP2000};
  if (std::ranges::count(jpeg_2000, tag) > 0) return "JPEG 2000";
  return known != nullptr ? known->name : fmt::format("codec {}", tag);
}

ByteFeed feed_from(const TiffPage& page, Interval bytes, Index piece_bytes) {
  const Index size = std::min(bytes.size(), piece_bytes);
  return
      [&page, bytes, size, buffer = std::make_shared_for_overwrite<std::byte[]>(size)]() mutable {
        const std::span piece(buffer.get(), std::min(bytes.size(), size));
        page.file->read(piece, bytes.begin);
        bytes.begin += std::ssize(piece);
        if (page.coding.reversed_bits)
          TIFFReverseBits(reinterpret_cast<std::uint8_t*>(piece.data()), std::ssize(piece));
        return std::span<const std::byte>(piece);
      };
}

// The rows of a chunk. Bands must not cross from one strip to the next.
Index band_rows(const TiffPage& page, const Codec& codec) {
  const Index rows = page.coding.block.height;
  const Index row_bytes = page.kind.size.width * page.kind.interleaved() * page.kind.type.bytes();
  if (page.coding.tiled || codec.make == nullptr || rows * row_bytes <= largest_whole_strip)
    return rows;
  Index band = std::max<Index>(largest_whole_strip / 2 / row_bytes, 1);
  while (rows < page.kind.size.height && rows % band != 0) --band;
  return band;
}

class TiffDecoder final : public ChunkDecoder {
 public:
  TiffDecoder(std::vector<TiffPage> pages, const Codec& codec)
      : pages_(std::move(pages)), codec_(codec) {
    const auto& [size, samples, planar, type] = pages_[0].kind;
    const Index interleaved = pages_[0].kind.interleaved();
    grid_ = {{std::ssize(pages_), pages_[0].kind.planes(), size.height, size.width, interleaved},
             {1, 1, band_rows(pages_[0], codec), pages_[0].coding.block.width, interleaved},
             type.bytes()};
  }

  const ChunkGrid& grid() const { return grid_; }
  std::array<std::byte, 8> fill_value() const override { return {}; }

  bool is_sequential() const override { return in_bands() && codec_.tag != COMPRESSION_NONE; }

  Index next_towards(Index number) override {
    const Band band = band_of(number);
    const std::scoped_lock lock(streams_mutex_);
    const auto found = streams_.find(band.first_chunk);
    const Index next =
        found == streams_.end() ? band.first_chunk : found->second->next_chunk.load();
    return next <= number ? next : band.first_chunk;
  }

  bool decode(Index number, ChunkCache::Bytes& bytes) override {
    const Band band = band_of(number);
    const TiffPage& page = *band.page;
    if (page.blocks[band.block].empty()) return false;
    PageCoding coding = page.coding;
    const std::span stored(bytes.data(), band.rows * page.row_bytes());
    try {
      if (codec_.make == nullptr) {
        decode_by_libtiff(band, stored);
        coding.big_endian = false;
      } else if (is_sequential()) {
        continue_stream(number, band, stored, bytes);
      } else {
        const Interval block = page.blocks[band.block];
        const Index skipped =
            std::min((number - band.first_chunk) * band_bytes(page), block.size());
        const Index end = codec_.tag == COMPRESSION_NONE
                              ? std::min(block.end, block.begin + skipped + std::ssize(stored))
                              : block.end;
        const auto decompressor =
            codec_.make(feed_from(page, {block.begin + skipped, end}, std::ssize(bytes) + 1024));
        decompressor->read(stored);
        decompressor->finish(slack(page));
      }
    } catch (const CorruptData& error) {
      throw Error("{}: {} {} of page {} is corrupt: {}", page.file->name(),
                  coding.tiled ? "tile" : "strip", band.block, page.number, error.what());
    }
    restore_rows(page.kind, coding, bytes, band.rows);
    return true;
  }

 private:
  // A chunk's place in the file.
  struct Band {
    const TiffPage* page;
    Index block;        // the strip or tile
    Index first_chunk;  // of that block
    Index rows;         // within the image
    bool is_last;
  };

  struct Stream {
    std::mutex mutex;
    std::unique_ptr<Decompressor> decompressor;
    std::atomic<Index> next_chunk;
  };

  bool in_bands() const { return grid_.chunk[2] < pages_[0].coding.block.height; }
  Index band_bytes(const TiffPage& page) const { return grid_.chunk[2] * page.row_bytes(); }
  // A block at the edge may be padded to its full size, and some writers pad beyond the image.
  static std::size_t slack(const TiffPage& page) {
    return page.coding.block.height * page.row_bytes() + largest_whole_strip;
  }

  Band band_of(Index number) const {
    const std::vector<Index> corner = grid_.corner_of(number);
    const auto [plane, y, x] = std::tuple(corner[1], corner[2], corner[3]);
    const TiffPage& page = pages_[corner[0]];
    const auto [width, height] = page.kind.size;
    const Extent block = page.coding.block;
    const Index row = plane * ceil_div(height, block.height) + y / block.height;
    const Index rows = std::min(grid_.chunk[2], height - y);
    return {&page, row * ceil_div(width, block.width) + x / block.width,
            number - y % block.height / grid_.chunk[2], rows,
            y + rows == height || (y + rows) % block.height == 0};
  }

  void continue_stream(Index number, const Band& band, std::span<std::byte> out,
                       std::span<std::byte> scratch) {
    const TiffPage& page = *band.page;
    std::unique_lock list_lock(streams_mutex_);
    if (streams_.size() > most_streams) streams_.erase(streams_.begin());
    std::shared_ptr<Stream>& listed = streams_[band.first_chunk];
    if (!listed) (listed = std::make_shared<Stream>())->next_chunk = band.first_chunk;
    const std::shared_ptr<Stream> stream = listed;
    list_lock.unlock();

    const std::scoped_lock lock(stream->mutex);
    // It is put back only if it can go on: not after an error, nor at its end.
    std::unique_ptr<Decompressor> decompressor = std::move(stream->decompressor);
    if (!decompressor || stream->next_chunk > number) {
      decompressor = codec_.make(feed_from(page, page.blocks[band.block], stream_feed_bytes));
      stream->next_chunk = band.first_chunk;
    }
    for (; stream->next_chunk < number; ++stream->next_chunk)
      decompressor->read(scratch.first(band_bytes(page)));
    decompressor->read(out);
    ++stream->next_chunk;
    if (band.is_last) return decompressor->finish(slack(page));
    stream->decompressor = std::move(decompressor);
  }

  static void decode_by_libtiff(const Band& band, std::span<std::byte> out) {
    const TiffPage& page = *band.page;
    const TiffHandle tiff = open_tiff(*page.file, page.directory);
    const auto read = page.coding.tiled ? TIFFReadEncodedTile : TIFFReadEncodedStrip;
    // LERC and WebP decode a tile only as a whole.
    const tmsize_t size =
        page.coding.tiled ? page.coding.block.height * page.row_bytes() : std::ssize(out);
    if (read(tiff.get(), band.block, out.data(), size) != size) {
      tiff.fail(fmt::format("strip or tile {} of page {} is corrupt", band.block, page.number));
    }
  }

  std::vector<TiffPage> pages_;
  const Codec& codec_;
  ChunkGrid grid_;
  std::mutex streams_mutex_;
  std::map<Index, std::shared_ptr<Stream>> streams_;  // by their first chunks
};

}  // namespace

std::string codec_text(const PageCoding& coding) {
  const std::string name = codec_name(coding.compression);
  return coding.predictor > PREDICTOR_NONE ? fmt::format("{}, predictor {}", name, coding.predictor)
                                           : name;
}

std::unique_ptr<Storage> decoded_pages(std::vector<TiffPage> pages) {
  const std::string name = pages[0].file->name();
  const std::uint16_t tag = pages[0].coding.compression;
  const Codec* codec = find_codec(tag);
  if (codec == nullptr || (codec->make == nullptr && TIFFIsCODECConfigured(tag) == 0)) {
    throw Error(
        "{}: it is compressed with {}, which is not read; save it with a lossless codec such as "
        "Deflate",
        name, codec_name(tag));
  }
  auto decoder = std::make_unique<TiffDecoder>(std::move(pages), *codec);
  ChunkGrid grid = decoder->grid();
  return chunked_storage(name, std::move(grid), std::move(decoder));
}

}  // namespace halotile
