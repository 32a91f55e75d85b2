// The life of an output: resuming, checkpoints, and its three ends.

#include "io/output.hpp"

#include <xxhash.h>

#include <chrono>
#include <numeric>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "io/output/journal.hpp"
#include "io/output/store.hpp"

namespace halotile {
namespace {

using Clock = std::chrono::steady_clock;

std::uint64_t hash(std::string_view text) { return XXH3_64bits(text.data(), text.size()); }

// Both the owner of an output and its guests.
class Writer final : public Output {
 public:
  Writer(std::unique_ptr<HiddenFiles> hidden, OutputSpec spec, Index number)
      : spec_(std::move(spec)),
        hidden_(std::move(hidden)),
        number_(number),
        container_(output_format(spec_.name.path).make_container(spec_)),
        store_(spec_.compression == Compression::none
                   ? make_plain_store(spec_, *container_, *hidden_)
                   : make_spool_store(spec_, *container_, *hidden_, number)),
        block_(store_->block()),
        identity_(hash(fmt::format("{} {}x{}x{} {} {} {} {} {} {}", HALOTILE_VERSION,
                                   spec_.extent.width, spec_.extent.height, spec_.shape().frames,
                                   static_cast<int>(spec_.type),
                                   static_cast<int>(spec_.compression), store_->layout(),
                                   spec_.resume_key.size(), spec_.resume_key, spec_.record))),
        next_checkpoint_(Clock::now() + hidden_->files().checkpoint_interval) {}

  ~Writer() override { Writer::suspend(); }

  std::uint64_t identity() const { return identity_; }

  // The owner's first step.
  void resume_or_start() {
    explaining([&] {
      worth_keeping_ = true;  // should the journals be unreadable just now
      done_ = read_journals(0, false);
      store_->check(done_);
      resumed_ = worth_keeping_ = !done_.empty();
      if (!resumed_) {
        hidden_->start_afresh();
        store_->start();
      }
      remaining_ = store_->missing(done_);
      if (spec_.sync) hidden_->sync_new_folders();
    });
  }

  Shape block() const override { return block_; }
  const std::vector<Box>& remaining() const override { return remaining_; }
  bool resumed() const override { return resumed_; }
  const std::vector<std::string>& notes() const override { return container_->notes(); }

  std::filesystem::path partial_path() const override {
    require_open();
    return hidden_->partial_path();
  }
  void write_through(const WriteAt& write, const std::function<void()>& flush) override {
    require_open();
    store_->write_through(write, flush);
  }

  std::string share() override {
    explaining([&] {
      store_->share();
      hidden_->share();
    });
    shared_ = worth_keeping_ = true;
    return fmt::format("{} {}", identity_, number_);
  }

  void write(const PixelView& pixels) override {
    if (pixels.box.empty()) return;
    if (pixels.type != spec_.type || !whole(spec_.shape()).contains(pixels.box)) {
      throw std::logic_error("a sink was given pixels that are not its own");
    }
    explaining([&] {
      const Progress written = store_->write(pixels);
      {
        const std::lock_guard lock(unnoted_mutex_);
        unnoted_.add(written);
      }
      // One of the writing threads makes the checkpoint, and the others carry on.
      const std::unique_lock turn(journal_mutex_, std::try_to_lock);
      if (turn && Clock::now() >= next_checkpoint_) note_progress(spec_.sync);
    });
  }

  void checkpoint() override {
    explaining([&] {
      const std::lock_guard lock(journal_mutex_);
      note_progress(spec_.sync);
    });
  }

  bool commit(const std::function<bool()>& keep_going) override {
    bool finished = false;
    explaining([&] {
      // Building a large file takes long enough to be killed in.
      if (journal_ && spec_.compression != Compression::none) checkpoint();
      Progress all = done_;
      all.add(unnoted_);
      if (shared_) all.add(read_journals(number_ + 1, true));
      if (const std::vector<Box> missing = store_->missing(all); !missing.empty()) {
        throw Error("{}: it is not complete: the pixels at {},{} of frame {} were not written",
                    spec_.name.path.string(), missing[0].x.begin, missing[0].y.begin,
                    missing[0].frames.begin);
      }
      finished = store_->finish(all, keep_going);
      if (finished) hidden_->publish(spec_.sync);
    });
    if (finished) {
      release();
    } else {
      suspend();
    }
    return finished;
  }

  void suspend() noexcept override {
    if (!store_) return;
    // An error from the disk leaves open which writes it has lost, an earlier run's among them.
    if (store_->damaged() || hidden_->published()) return discard();
    try {
      // A compressed file that was half built is of no use to the next run.
      if (hidden_->owned() && spec_.compression != Compression::none) hidden_->partial().clear();
      note_progress(false);
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the last checkpoint stands
    }
    if (!worth_keeping_) return discard();
    release();
  }

  void discard() noexcept override {
    if (!store_) return;
    try {
      if (hidden_->owned()) hidden_->abandon();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the next run tries again
    }
    release();
  }

 private:
  void require_open() const {
    if (!store_) throw std::logic_error("an output was used after its end");
  }

  // Turns the failure of a system call into a message for the user.
  template <typename Action>
  void explaining(Action action) {
    require_open();
    try {
      action();
    } catch (const std::system_error& error) {
      hidden_->fail(error, store_->space_needed());
    }
  }

  std::uint64_t boot() const {
    const std::string id = hidden_->files().boot_id();
    return id.empty() ? 0 : hash(id);
  }

  // What the writers from `first` on have done. Those that are `alive` have lost nothing.
  Progress read_journals(Index first, bool alive) const {
    Progress progress;
    for (const Index writer : hidden_->writers()) {
      const auto file =
          writer < first ? nullptr : hidden_->open(HiddenFiles::Part::journal, writer);
      if (!file) continue;
      std::string bytes(file->size(), '\0');
      bytes.resize(file->read(std::as_writable_bytes(std::span(bytes)), 0));
      const JournalContext context{
          .identity = identity_,
          .boot = alive ? std::nullopt : std::optional(boot()),
          .shape = spec_.shape(),
          .block_count = Grid(whole(spec_.shape()), block_).size(),
          .largest_block = encoded_bound(block_.volume() * bytes_per_pixel(spec_.type)),
          .writer = writer};
      progress.add(parse_journal(bytes, context));
    }
    return progress;
  }

  // Appends the writes that have ended to the journal, which the first call creates.
  void note_progress(bool sync) {
    next_checkpoint_ = Clock::now() + hidden_->files().checkpoint_interval;
    if (!store_->persistent()) return;
    Progress entry;
    {
      const std::lock_guard lock(unnoted_mutex_);
      std::swap(entry, unnoted_);
    }
    if (entry.empty()) return;
    entry.boxes = coalesce(std::move(entry.boxes));
    done_.add(entry);

    store_->flush(sync);
    if (!journal_) journal_ = hidden_->create(HiddenFiles::Part::journal, number_);
    const bool first = journal_size_ == 0;
    const std::string bytes =
        (first ? journal_header(identity_, boot()) : "") + journal_entry(entry, sync);
    journal_->write(bytes_of(bytes), journal_size_);
    journal_size_ += std::ssize(bytes);
    worth_keeping_ = true;
    if (sync) journal_->sync();
    if (sync && first) hidden_->sync_names();
  }

  void release() {
    journal_.reset();
    store_.reset();
    hidden_.reset();
  }

  OutputSpec spec_;
  std::unique_ptr<HiddenFiles> hidden_;
  Index number_;
  std::unique_ptr<Container> container_;
  std::unique_ptr<Store> store_;  // null once the output has been ended
  Shape block_;
  std::uint64_t identity_;
  std::vector<Box> remaining_;
  bool resumed_ = false;
  bool shared_ = false;

  std::mutex unnoted_mutex_;
  Progress unnoted_;  // written since the last checkpoint

  std::mutex journal_mutex_;
  Clock::time_point next_checkpoint_;
  Progress done_;  // by earlier runs, and by this writer up to its last checkpoint
  std::unique_ptr<OutputFile> journal_;
  Index journal_size_ = 0;
  bool worth_keeping_ = false;
};

}  // namespace

Shape OutputSpec::shape() const {
  return {extent.width, extent.height,
          std::accumulate(outer_axes.begin(), outer_axes.end(), Index{1}, std::multiplies())};
}

OutputLock::OutputLock(const std::filesystem::path& path, FileSystem& files)
    : hidden_(std::make_unique<HiddenFiles>(path, files, HiddenFiles::Role::owner)) {}
OutputLock::OutputLock(OutputLock&&) noexcept = default;
OutputLock& OutputLock::operator=(OutputLock&&) noexcept = default;
OutputLock::~OutputLock() = default;

ExistingOutput OutputLock::inspect() const { return inspect_output(hidden_->output()); }
std::unique_ptr<HiddenFiles> OutputLock::take_files() && { return std::move(hidden_); }

std::shared_ptr<Output> open_output(OutputLock lock, const OutputSpec& spec) {
  std::unique_ptr<HiddenFiles> hidden = std::move(lock).take_files();
  const std::vector<Index> earlier = hidden->writers();
  const Index number = earlier.empty() ? 0 : earlier.back() + 1;
  auto output = std::make_shared<Writer>(std::move(hidden), spec, number);
  output->resume_or_start();
  return output;
}

std::shared_ptr<OutputWriter> join_output(const OutputSpec& spec, std::string_view ticket,
                                          int writer, FileSystem& files) {
  std::uint64_t identity = 0;
  Index owner = 0;
  std::istringstream(std::string(ticket)) >> identity >> owner;
  auto guest = std::make_shared<Writer>(
      std::make_unique<HiddenFiles>(spec.name.path, files, HiddenFiles::Role::guest), spec,
      owner + writer);
  if (guest->identity() != identity) {
    throw Error("{}: writer {} has another job, input or version of halotile than the first",
                spec.name.path.string(), writer);
  }
  return guest;
}

}  // namespace halotile
