// Compressed blocks are appended to a spool as they come, and copied in order at the commit. The
// file is thus the same whatever the order of the work, and however often that was interrupted.

#include <isa-l/crc64.h>
#include <tbb/parallel_pipeline.h>

#include <algorithm>
#include <array>
#include <map>
#include <stdexcept>

#include "engine/host.hpp"
#include "engine/spread.hpp"
#include "io/output/store.hpp"

namespace halotile {
namespace {

// The page cache takes writes of this size much faster than single blocks.
constexpr Index batch_bytes = Index{2} << 20;
// Starting oneTBB takes longer than it saves on a file of this size.
constexpr Index copied_alone_bytes = Index{16} << 20;
// The commit checks every block. A resumed run checks this much at once, the newest first, while
// it can still compute the damaged ones again.
constexpr Index checked_on_resuming = Index{256} << 20;

std::uint64_t checksum(std::span<const std::byte> bytes) {
  return crc64_ecma_refl(0, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
}

// Reads blocks from the spools of all writers, which may be more than can be open at once.
class SpoolReader {
 public:
  explicit SpoolReader(const HiddenFiles& hidden) : hidden_(hidden) {}

  void add(Index writer, std::shared_ptr<OutputFile> spool) { own_ = {writer, std::move(spool)}; }

  // False if the block is not as it was written.
  bool read(const SpooledBlock& block, std::span<std::byte> bytes) {
    const std::shared_ptr<OutputFile> file = spool(block.writer);
    return file && file->read(bytes, block.offset) == block.size &&
           checksum(bytes) == block.checksum;
  }

  std::shared_ptr<OutputFile> spool(Index writer) {
    constexpr std::size_t most_open = 64;
    if (own_.second && writer == own_.first) return own_.second;
    const std::lock_guard lock(mutex_);
    if (!open_.contains(writer)) {
      if (open_.size() == most_open) open_.clear();
      open_[writer] = hidden_.open(HiddenFiles::Part::spool, writer);
    }
    return open_[writer];
  }

 private:
  const HiddenFiles& hidden_;
  std::pair<Index, std::shared_ptr<OutputFile>> own_;
  std::mutex mutex_;
  std::map<Index, std::shared_ptr<OutputFile>> open_;
};

class SpoolStore final : public Store {
 public:
  SpoolStore(const OutputSpec& spec, const Container& container, HiddenFiles& hidden, Index writer)
      : spec_(spec),
        container_(container),
        hidden_(hidden),
        writer_(writer),
        coding_(container.coding()),
        grid_(whole(spec.shape()), coding_.block),
        in_memory_(hidden.owned() && spec.pixel_bytes() <= hidden.files().small_output_bytes),
        reader_(hidden) {}

  Shape block() const override { return coding_.block; }
  std::string layout() const override {
    return fmt::format("{} {} {} {} {}", coding_.block.width, coding_.block.height,
                       coding_.block.frames, coding_.padded, static_cast<int>(coding_.prediction));
  }
  bool persistent() const override { return !in_memory_; }

  // The spool and the file exist side by side for a moment.
  Index space_needed() const override {
    const std::lock_guard lock(mutex_);
    Index file = file_size_;
    if (file == 0) {
      file =
          spooled_blocks_ == 0 ? spec_.pixel_bytes() : spool_end_ / spooled_blocks_ * grid_.size();
    }
    return in_memory_ ? file : 2 * file;
  }

  void check(Progress& progress) override {
    Index budget = checked_on_resuming;
    std::vector<std::byte> bytes;
    for (auto at = progress.blocks.rbegin(); at != progress.blocks.rend(); ++at) {
      SpooledBlock& block = *at;
      budget -= block.size;
      if (budget >= 0) {
        bytes.resize(block.size);
        if (!reader_.read(block, bytes)) block.size = 0;
      } else if (const auto spool = reader_.spool(block.writer);
                 !spool || spool->size() < block.offset + block.size) {
        block.size = 0;
      }
    }
    std::erase_if(progress.blocks, [](const SpooledBlock& block) { return block.size == 0; });
  }

  void share() override {
    const std::lock_guard lock(mutex_);
    if (!spool_) in_memory_ = false;
  }

  Progress write(const PixelView& pixels) override {
    const Grid blocks(pixels.box, coding_.block);
    const Index room = encoded_bound(coding_.block.volume() * bytes_per_pixel(spec_.type));
    const Index batch = std::min(blocks.size(), std::max(batch_bytes / room + 1, cores_));
    const auto buffer = std::make_unique_for_overwrite<std::byte[]>(batch * room);

    Progress progress;
    progress.blocks.resize(blocks.size());
    for (Index first = 0; first < blocks.size(); first += batch) {
      const Index count = std::min(batch, blocks.size() - first);
      const auto encoded = std::span(progress.blocks).subspan(first, count);
      std::vector<iovec> pieces(count);
      spread_over_cores(count, [&](Index i) {
        const Box box = blocks.piece(first + i);
        const Index number = number_of(box);
        const std::span<std::byte> out(buffer.get() + i * room, room);
        const Index size = encode_block(pixels.crop(box), coding_, out);
        encoded[i] = {number, writer_, 0, size, checksum(out.first(size))};
        pieces[i] = {out.data(), static_cast<std::size_t>(size)};
      });
      append(encoded, pieces);
    }
    return progress;
  }

  void flush(bool sync) override {
    if (const auto file = spool(); sync && file) {
      syncing_ = true;
      file->sync();
    }
  }
  bool damaged() const override {
    const auto file = spool();
    return corrupt_ || (file && file->lost_writes());
  }

  std::vector<Box> missing(const Progress& progress) const override {
    std::vector<bool> done(grid_.size());
    for (const SpooledBlock& block : progress.blocks) done[block.number] = true;
    std::vector<Box> runs;
    for (Index number = 0; number < grid_.size(); ++number) {
      if (done[number]) continue;
      const Box box = grid_.piece(number);
      if (box.x.begin > 0 && !done[number - 1]) {
        runs.back().x.end = box.x.end;
      } else {
        runs.push_back(box);
      }
    }
    return coalesce(std::move(runs));
  }

  bool finish(const Progress& progress, const std::function<bool()>& keep_going) override {
    std::vector<const SpooledBlock*> blocks(grid_.size());
    std::vector<Index> sizes(grid_.size());
    for (const SpooledBlock& block : progress.blocks) {
      blocks[block.number] = &block;
      sizes[block.number] = block.size;
    }
    const Placement placement = container_.place(sizes);
    file_size_ = placement.file_size;
    OutputFile& file = hidden_.partial();
    file.clear();
    file.allocate(placement.file_size);
    reader_.add(writer_, spool());
    if (!copy(blocks, placement.offsets, keep_going)) return false;
    placement.write_structure(file);
    return true;
  }

 private:
  std::shared_ptr<OutputFile> spool() const {
    const std::lock_guard lock(mutex_);
    return spool_;
  }

  Index number_of(const Box& box) const {
    const Shape block = coding_.block;
    const Index across = ceil_div(spec_.extent.width, block.width);
    const Index down = ceil_div(spec_.extent.height, block.height);
    const Index number =
        (box.frames.begin / block.frames * down + box.y.begin / block.height) * across +
        box.x.begin / block.width;
    if (grid_.piece(number) != box) throw std::logic_error("a sink was given part of a block");
    return number;
  }

  void append(std::span<SpooledBlock> blocks, std::span<iovec> pieces) {
    Interval bytes;
    {
      const std::lock_guard lock(mutex_);
      if (!spool_ && in_memory_) spool_ = std::make_shared<OutputFile>(hidden_.files());
      if (!spool_) spool_ = hidden_.create(HiddenFiles::Part::spool, writer_);
      bytes.begin = spool_end_;
      for (SpooledBlock& block : blocks) {
        block.offset = spool_end_;
        spool_end_ += block.size;
      }
      bytes.end = spool_end_;
      spooled_blocks_ += std::ssize(blocks);
    }
    spool_->write(pieces, bytes.begin);
    // The spool of a short job is removed before it ever reaches the disk.
    if (syncing_) spool_->write_behind(bytes);
  }

  // Reads and checks some batches of blocks while another is written.
  bool copy(const std::vector<const SpooledBlock*>& blocks, const std::vector<Index>& offsets,
            const std::function<bool()>& keep_going) {
    struct Batch {
      Interval blocks;
      std::vector<std::byte> bytes;
      Index size = 0;
    };
    std::array<Batch, 3> batches;
    Index next = 0;
    std::size_t turn = 0;

    const auto choose = [&]() -> Batch* {
      if (next == std::ssize(blocks) || (keep_going && !keep_going())) return nullptr;
      Batch& batch = batches[turn++ % batches.size()];
      const Index first = next;
      batch.size = 0;
      while (next < std::ssize(blocks) && batch.size < batch_bytes &&
             offsets[next] == offsets[first] + batch.size) {
        batch.size += blocks[next++]->size;
      }
      batch.blocks = {first, next};
      return &batch;
    };
    const auto read = [&](Batch* batch) {
      if (std::ssize(batch->bytes) < batch->size) batch->bytes.resize(batch->size);
      for (Index i = batch->blocks.begin; i < batch->blocks.end; ++i) {
        const Index start = offsets[i] - offsets[batch->blocks.begin];
        if (!reader_.read(*blocks[i], std::span(batch->bytes).subspan(start, blocks[i]->size))) {
          corrupt_ = true;
          throw Error("{}: its partial work was damaged on the disk. Run again to compute it anew",
                      hidden_.output().string());
        }
      }
      return batch;
    };
    const auto write = [&](Batch* batch) {
      const Index offset = offsets[batch->blocks.begin];
      hidden_.partial().write(std::span(batch->bytes).first(batch->size), offset);
      if (spec_.sync) hidden_.partial().write_behind({offset, offset + batch->size});
    };
    const auto choose_or_stop = [&](tbb::flow_control& flow) {
      Batch* batch = choose();
      if (batch == nullptr) flow.stop();
      return batch;
    };
    using Mode = tbb::filter_mode;
    if (file_size_ <= copied_alone_bytes) {
      while (Batch* batch = choose()) write(read(batch));
    } else {
      tbb::parallel_pipeline(batches.size(),
                             tbb::make_filter<void, Batch*>(Mode::serial_in_order, choose_or_stop) &
                                 tbb::make_filter<Batch*, Batch*>(Mode::parallel, read) &
                                 tbb::make_filter<Batch*, void>(Mode::serial_in_order, write));
    }
    return next == std::ssize(blocks);
  }

  const OutputSpec& spec_;
  const Container& container_;
  HiddenFiles& hidden_;
  Index writer_;
  BlockCoding coding_;
  Grid grid_;
  Index cores_ = allowed_cores();
  std::atomic<bool> in_memory_;
  std::atomic<bool> syncing_ = false;
  std::atomic<bool> corrupt_ = false;
  SpoolReader reader_;
  Index file_size_ = 0;

  mutable std::mutex mutex_;
  std::shared_ptr<OutputFile> spool_;
  Index spool_end_ = 0;
  Index spooled_blocks_ = 0;
};

}  // namespace

std::unique_ptr<Store> make_spool_store(const OutputSpec& spec, const Container& container,
                                        HiddenFiles& hidden, Index writer) {
  return std::make_unique<SpoolStore>(spec, container, hidden, writer);
}

}  // namespace halotile
