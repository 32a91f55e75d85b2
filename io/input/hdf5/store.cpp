// Chooses how a dataset is read, and decodes its chunks.

#include <fmt/format.h>

#include "engine/per_thread.hpp"
#include "io/input/chunked_storage.hpp"
#include "io/input/decompress.hpp"
#include "io/input/hdf5/dataset.hpp"
#include "io/input/hdf5/objects.hpp"

namespace halotile {
namespace {

using Bytes = ChunkCache::Bytes;

// Where a dataset has no chunks of its own, the library reads bands of this size.
constexpr Index band_bytes = Index{1} << 20;

// The type of this machine that holds such samples.
Hdf5Id native_type(SampleType sample) {
  if (sample.is_integer()) {
    Hdf5Id type(H5Tcopy(sample.kind == SampleType::Kind::signed_integer ? H5T_NATIVE_INT64
                                                                        : H5T_NATIVE_UINT64));
    H5Tset_size(type, sample.bytes());
    return type;
  }
  Hdf5Id type(H5Tcopy(sample.bits == 64 ? H5T_NATIVE_DOUBLE : H5T_NATIVE_FLOAT));
  if (sample.bits == 16) {
    H5Tset_fields(type, 15, 10, 5, 0, 10);
    H5Tset_size(type, 2);
    H5Tset_ebias(type, 15);
  }
  return type;
}

template <typename Word>
HALOTILE_VECTORIZED void unshuffle(const std::byte* __restrict planes, Index count,
                                   std::byte* __restrict out) {
  for (Index i = 0; i < count; ++i) {
    Word word = 0;
    for (std::size_t k = 0; k < sizeof(Word); ++k)
      word |= std::to_integer<Word>(planes[k * count + i]) << 8 * k;
    std::memcpy(out + i * sizeof(Word), &word, sizeof(Word));
  }
}

// Reads chunks through the library, which holds its lock while it decodes them.
class LibraryDecoder : public ChunkDecoder {
 public:
  // `grid` may have one axis more than the dataset, of length 1. Samples are read as `type`.
  LibraryDecoder(std::string name, Hdf5Id dataset, Hdf5Id type, ChunkGrid grid)
      : name_(std::move(name)),
        dataset_(std::move(dataset)),
        type_(std::move(type)),
        grid_(std::move(grid)),
        space_(H5Dget_space(dataset_)),
        rank_(H5Sget_simple_extent_ndims(space_)) {
    const Hdf5Id creation(H5Dget_create_plist(dataset_));
    H5Pget_fill_value(creation, type_, fill_.data());
    is_chunked_ = H5Pget_layout(creation) == H5D_CHUNKED;
    is_empty_ = H5Pget_layout(creation) == H5D_CONTIGUOUS && H5Dget_storage_size(dataset_) == 0;
  }

  std::array<std::byte, 8> fill_value() const override { return fill_; }

  bool decode(Index number, Bytes& bytes) override {
    const Corner corner = corner_of(number);
    const Hdf5Lock lock;
    if (is_empty_ || (is_chunked_ && stored_size(corner) == 0)) return false;
    read(corner, grid_.chunk, bytes.data());
    return true;
  }

 protected:
  using Corner = std::vector<hsize_t>;

  Corner corner_of(Index number) const {
    const std::vector<Index> corner = grid_.corner_of(number);
    return {corner.begin(), corner.begin() + rank_};
  }

  std::string fault_at(const Corner& corner) const {
    return fmt::format("{}: the chunk at [{}] is corrupt", name_, fmt::join(corner, ", "));
  }

  // 0 for a chunk that was never written.
  hsize_t stored_size(const Corner& corner) const {
    hsize_t size = 0;
    if (H5Dget_chunk_storage_size(dataset_, corner.data(), &size) >= 0) return size;
    // That call fails for a missing chunk as for a damaged index. A read fails only for the latter.
    std::array<std::byte, 8> sample{};
    read(corner, std::vector<Index>(rank_, 1), sample.data());
    return 0;
  }

  std::string name_;
  Hdf5Id dataset_;
  Hdf5Id type_;
  ChunkGrid grid_;

 private:
  void read(const Corner& corner, const std::vector<Index>& chunk, std::byte* into) const {
    const Corner whole(chunk.begin(), chunk.begin() + rank_);
    Corner inside = whole;
    for (int axis = 0; axis < rank_; ++axis)
      inside[axis] = std::min<hsize_t>(whole[axis], grid_.shape[axis] - corner[axis]);
    const Hdf5Id memory(H5Screate_simple(rank_, whole.data(), nullptr));
    H5Sselect_hyperslab(memory, H5S_SELECT_SET, Corner(rank_).data(), nullptr, inside.data(),
                        nullptr);
    H5Sselect_hyperslab(space_, H5S_SELECT_SET, corner.data(), nullptr, inside.data(), nullptr);
    if (H5Dread(dataset_, type_, memory, space_, H5P_DEFAULT, into) < 0)
      hdf5_fail(fault_at(corner));
  }

  Hdf5Id space_;
  int rank_;
  std::array<std::byte, 8> fill_{};
  bool is_chunked_ = false;
  bool is_empty_ = false;
};

// Takes the lock only to fetch a chunk, and undoes gzip and shuffle outside it.
class OwnDecoder final : public LibraryDecoder {
 public:
  OwnDecoder(std::string name, Hdf5Id dataset, Hdf5Id type, ChunkGrid grid,
             std::vector<Hdf5Filter> filters)
      : LibraryDecoder(std::move(name), std::move(dataset), std::move(type), std::move(grid)),
        filters_(std::move(filters)) {}

  static bool knows(const std::vector<Hdf5Filter>& filters) {
    std::vector<H5Z_filter_t> ids(filters.size());
    std::ranges::transform(filters, ids.begin(), &Hdf5Filter::id);
    if (!ids.empty() && ids.back() == H5Z_FILTER_DEFLATE) ids.pop_back();
    return ids.empty() || ids == std::vector{H5Z_FILTER_SHUFFLE};
  }

  bool decode(Index number, Bytes& bytes) override {
    const Corner corner = corner_of(number);
    const std::size_t size = bytes.size();
    // Each filter takes the data from one of two buffers to the other.
    struct Kept : Bytes {};
    Bytes large;
    Bytes& other = size > (1 << 20) ? large : per_thread<Kept>();
    std::span<const std::byte> data;
    std::uint32_t skipped = 0;
    {
      const Hdf5Lock lock;
      const hsize_t stored = stored_size(corner);
      if (stored == 0) return false;
      if (stored > size + size / 8 + 1024)
        throw Error("{}: it claims {} bytes", fault_at(corner), stored);
      Bytes& first = filters_.size() == 1 ? other : bytes;
      if (first.size() < stored) first.resize(stored);
      if (H5Dread_chunk(dataset_, H5P_DEFAULT, corner.data(), &skipped, first.data()) < 0)
        hdf5_fail(fault_at(corner));
      data = {first.data(), stored};
    }
    try {
      for (std::size_t i = filters_.size(); i-- > 0;) {
        if ((skipped >> i & 1) != 0) continue;
        Bytes& target = data.data() == bytes.data() ? other : bytes;
        if (target.size() < size) target.resize(size);
        undo(filters_[i].id, data, {target.data(), size});
        data = {target.data(), size};
      }
      if (data.data() != bytes.data() || data.size() != size)
        stored_bytes(feed_of(data))->read({bytes.data(), size});
    } catch (const CorruptData& error) {
      throw Error("{}: {}", fault_at(corner), error.what());
    }
    return true;
  }

 private:
  void undo(H5Z_filter_t filter, std::span<const std::byte> in, std::span<std::byte> out) const {
    if (filter == H5Z_FILTER_DEFLATE) {
      const auto decompressor = deflate_decompressor(feed_of(in));
      decompressor->read(out);
      return decompressor->finish(0);
    }
    if (in.size() != out.size())
      throw CorruptData("it has {} bytes instead of {}", in.size(), out.size());
    with_word(grid_.sample_bytes, [&]<typename Word>(Word) {
      unshuffle<Word>(in.data(), std::ssize(in) / grid_.sample_bytes, out.data());
    });
  }

  std::vector<Hdf5Filter> filters_;
};

// A virtual dataset's chunks are most often those of its sources, with more axes in front.
ChunkGrid grid_of(const std::vector<Axis>& axes, std::vector<Index> chunk, Index sample_bytes) {
  ChunkGrid grid{.sample_bytes = sample_bytes};
  for (const Axis& axis : axes) grid.shape.push_back(axis.size);
  const bool has_samples = axes.back().role == Axis::Role::channel;
  if (chunk.size() < (has_samples ? 3U : 2U) || chunk.size() > axes.size()) {
    chunk.assign(grid.shape.end() - (has_samples ? 3 : 2), grid.shape.end());
    chunk[0] = std::clamp<Index>(band_bytes / (chunk[1] * sample_bytes), 1, chunk[0]);
  }
  grid.chunk.assign(axes.size() - chunk.size(), 1);
  grid.chunk.insert(grid.chunk.end(), chunk.begin(), chunk.end());
  if (!has_samples) {
    grid.shape.push_back(1);
    grid.chunk.push_back(1);
  }
  return grid;
}

}  // namespace

std::optional<SampleType> number_type(hid_t type) {
  using enum SampleType::Kind;
  const H5T_class_t kind = H5Tget_class(type);
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) return std::nullopt;
  SampleType sample{kind == H5T_FLOAT                   ? floating
                    : H5Tget_sign(type) == H5T_SGN_NONE ? unsigned_integer
                                                        : signed_integer,
                    8 * static_cast<int>(std::min<std::size_t>(H5Tget_size(type), 8))};
  sample.bits = 8 * static_cast<int>(sample.bytes());
  // Other floats of 16 bits or fewer, such as bfloat16, are widened.
  if (kind == H5T_FLOAT && sample.bits <= 16 && H5Tget_ebias(type) != 15) sample.bits = 32;
  return sample;
}

void store_dataset(Hdf5Id dataset, const DatasetSources& sources, StoredImage& image) {
  Metadata& metadata = image.metadata;
  const Hdf5Id creation(H5Dget_create_plist(dataset));
  const H5D_layout_t layout = H5Pget_layout(creation);
  const std::vector<Hdf5Filter> filters = filters_of(creation);
  std::vector<std::string> names(filters.size());
  std::ranges::transform(filters, names.begin(), &Hdf5Filter::name);
  if (!names.empty()) image.codec = fmt::format("{}", fmt::join(names, ", "));
  image.layout = layout == H5D_CHUNKED   ? "chunks of " + size_text(sources.chunk)
                 : layout == H5D_VIRTUAL ? "virtual"
                                         : "contiguous";

  // Samples of a usual type are taken as they are stored. The library converts the others.
  const Hdf5Id stored(H5Dget_type(dataset));
  Hdf5Id type = native_type(number_type(stored).value());
  if (H5Tget_order(stored) == H5T_ORDER_BE) H5Tset_order(type, H5T_ORDER_BE);
  const Index sample_bytes = metadata.sample_type.bytes();
  metadata.sample_type.big_endian = sample_bytes > 1 && H5Tget_order(type) == H5T_ORDER_BE;
  const bool is_usual = H5Tequal(stored, type) > 0;

  ChunkGrid grid = grid_of(metadata.axes, sources.chunk, sample_bytes);
  if (const haddr_t offset = H5Dget_offset(dataset); is_usual && layout == H5D_CONTIGUOUS &&
                                                     H5Dget_storage_size(dataset) > 0 &&
                                                     offset != HADDR_UNDEF) {
    Index planes = 1;
    for (const Index size : metadata.outer_shape()) planes *= size;
    image.storage = plain_storage(
        std::make_shared<SourceFile>(file_of(dataset)), static_cast<Index>(offset),
        {metadata.x().size, metadata.y().size, planes}, grid.shape.back(), sample_bytes);
    return;
  }
  unsigned options = 0;
  if (layout == H5D_CHUNKED) H5Pget_chunk_opts(creation, &options);
  const std::string name = image.name.text();
  std::unique_ptr<ChunkDecoder> decoder;
  if (is_usual && layout == H5D_CHUNKED && options == 0 && OwnDecoder::knows(filters)) {
    decoder =
        std::make_unique<OwnDecoder>(name, std::move(dataset), std::move(type), grid, filters);
  } else {
    decoder = std::make_unique<LibraryDecoder>(name, std::move(dataset), std::move(type), grid);
  }
  image.storage = chunked_storage(name, std::move(grid), std::move(decoder));
}

}  // namespace halotile
