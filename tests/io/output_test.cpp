#include "io/output.hpp"

#include <gtest/gtest.h>

#include <cerrno>
#include <fstream>
#include <set>
#include <sstream>

#include "io/output/journal.hpp"
#include "tests/io/faulty_file_system.hpp"
#include "tests/io/scratch_folder.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;
using Kind = ExistingOutput::Kind;

std::string contents(const fs::path& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

std::set<std::string> files_in(const fs::path& folder) {
  std::set<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    names.insert(entry.path().lexically_relative(folder));
  }
  return names;
}

struct Variant {
  std::string name;
  Compression compression;
};

// A small job that writes one output of a few blocks, with pixels that depend on its record.
class OutputTest : public testing::TestWithParam<Variant> {
 protected:
  const std::string name = "out/" + GetParam().name;
  const std::set<std::string> only_the_output{"out", name};

  OutputSpec spec_in(const fs::path& folder, const std::string& record = "new") const {
    return {.name = parse_output_name((folder / name).string()),
            .extent = {40, 56},
            .compression = GetParam().compression,
            .record = record,
            .preferred_block = {48, 16}};
  }

  static std::vector<Box> tiles_of(const std::vector<Box>& parts) {
    std::vector<Box> tiles;
    for (const Box& part : parts) {
      const Grid grid(part, {40, 16, 1});
      for (Index i = 0; i < grid.size(); ++i) tiles.push_back(grid.piece(i));
    }
    return tiles;
  }

  static void write(Sink& sink, const Box& box, const std::string& record = "new") {
    const PixelBuffer buffer(PixelType::float32, box);
    for_each_row(box, [&](Index y, Index frame) {
      for (Index x = box.x.begin; x < box.x.end; ++x) {
        *buffer.view().at<float>(x, y, frame) = static_cast<float>(x * y + record[0]) / 7;
      }
    });
    sink.write(buffer.view());
  }

  // Notes every write, as a long job does.
  static FileSystem& eager(FileSystem& files) {
    files.checkpoint_interval = {};
    files.small_output_bytes = 0;
    return files;
  }

  // As `--update` does it. Gives the number of tiles that it had to compute.
  std::size_t run(const fs::path& folder, FileSystem& files,
                  const std::string& record = "new") const {
    const OutputSpec spec = spec_in(folder, record);
    if (inspect_output(spec.name.path).record == record) return 0;
    const auto output = open_output(OutputLock(spec.name.path, eager(files)), spec);
    const std::vector<Box> tiles = tiles_of(output->remaining());
    for (const Box& tile : tiles) write(*output, tile, record);
    EXPECT_TRUE(output->commit());
    return tiles.size();
  }

  std::size_t run(const fs::path& folder, const std::string& record = "new",
                  const std::string& boot = "first") const {
    FaultyFileSystem files(folder, boot);
    return run(folder, files, record);
  }

  std::string undisturbed(const std::string& record) const {
    const ScratchFolder folder;
    EXPECT_EQ(run(folder.path(), record), tile_count);
    return contents(folder / name);
  }

  // Checks what a fault has left, and that the next run mends it. Gives the tiles that this took.
  std::size_t check_and_mend(const fs::path& folder, bool had_old, const std::string& boot) const {
    const fs::path output = folder / name;
    if (had_old || fs::exists(output)) {
      EXPECT_TRUE(contents(output) == new_bytes || (had_old && contents(output) == old_bytes));
    }
    const std::size_t tiles = run(folder, "new", boot);
    EXPECT_TRUE(contents(output) == new_bytes);
    EXPECT_EQ(files_in(folder), only_the_output);
    return tiles;
  }

  // Leaves the first tiles of a job behind.
  void interrupt(const OutputSpec& spec, FileSystem& files, std::size_t tiles) const {
    const auto output = open_output(OutputLock(spec.name.path, eager(files)), spec);
    for (std::size_t i = 0; i < tiles; ++i)
      write(*output, tiles_of(output->remaining())[i], spec.record);
  }

  static constexpr std::size_t tile_count = 4;
  const std::string old_bytes = undisturbed("old");
  const std::string new_bytes = undisturbed("new");
  const ScratchFolder scratch;
  FaultyFileSystem disk{scratch.path(), "first"};
};

TEST_P(OutputTest, SurvivesTheFailureOfEachCall) {
  for (const bool had_old : {false, true}) {
    // A disk that fills stays full. Another error happens once.
    const int code = had_old ? EIO : ENOSPC;
    int failures = 0;
    for (int failing = 0;; ++failing) {
      SCOPED_TRACE(testing::Message() << "call " << failing << ", errno " << code);
      const ScratchFolder folder;
      if (had_old) run(folder.path(), "old");
      FaultyFileSystem files(folder.path(), "first");
      int calls = 0;
      files.before_call = [&] {
        return calls++ == failing || (code == ENOSPC && calls > failing) ? code : 0;
      };
      try {
        run(folder.path(), files);
        ASSERT_LE(calls, failing) << "a failure went unnoticed";
        break;
      } catch (const Error& error) {
        ++failures;
        EXPECT_EQ(dynamic_cast<const DiskFullError*>(&error) != nullptr, code == ENOSPC);
        EXPECT_NE(std::string(error.what()).find(name), std::string::npos) << error.what();
      }
      check_and_mend(folder.path(), had_old, "first");
    }
    EXPECT_GT(failures, 20);
  }
}

TEST_P(OutputTest, SurvivesAKillOrAPowerCutBeforeEachCall) {
  std::mt19937 random(5);
  for (const bool had_old : {false, true}) {
    const ScratchFolder folder;
    if (had_old) {
      run(folder.path(), "old");
      FaultyFileSystem earlier(folder.path(), "first");
      interrupt(spec_in(folder.path(), "abandoned"), earlier, 3);
    }
    FaultyFileSystem files(folder.path(), "first");
    std::set<std::size_t> redone;
    files.before_call = [&] {
      const ScratchFolder killed;
      fs::copy(folder.path(), killed.path(), fs::copy_options::recursive);
      check_and_mend(killed.path(), had_old, "first");
      for (int draw = 0; draw < 3; ++draw) {
        const ScratchFolder cut;
        files.leave_after_power_cut(cut.path(), random);
        redone.insert(check_and_mend(cut.path(), had_old, "second"));
      }
      return 0;
    };
    run(folder.path(), files);
    EXPECT_EQ(redone.size(), tile_count + 1) << "each checkpoint saves work";
    for (int draw = 0; draw < 8; ++draw) {
      const ScratchFolder cut;
      files.leave_after_power_cut(cut.path(), random);
      EXPECT_TRUE(contents(cut / name) == new_bytes) << "a committed output is durable";
    }
  }
}

TEST_P(OutputTest, TrustsUnsyncedWorkOnlyUntilTheMachineRestarts) {
  OutputSpec spec = spec_in(scratch.path());
  spec.sync = false;
  for (const auto& [boot, tiles] : {std::pair{"first", 1U}, {"second", 4U}}) {
    interrupt(spec, disk, 3);
    EXPECT_EQ(check_and_mend(scratch.path(), false, boot), tiles);
    fs::remove(spec.name.path);
  }
}

TEST_P(OutputTest, RecomputesTheWorkOfAnotherKindOfDevice) {
  OutputSpec spec = spec_in(scratch.path());
  spec.resume_key = "gpu";
  interrupt(spec, disk, 3);
  EXPECT_EQ(check_and_mend(scratch.path(), false, "first"), tile_count);
}

TEST_P(OutputTest, RecomputesPixelsWhoseFileWasCutShort) {
  interrupt(spec_in(scratch.path()), disk, 3);
  for (const std::string& file : files_in(scratch.path())) {
    if (file.ends_with(".partial") || file.ends_with(".spool")) fs::resize_file(scratch / file, 10);
  }
  EXPECT_EQ(check_and_mend(scratch.path(), false, "first"), tile_count);
}

TEST_P(OutputTest, SeveralWritersGiveTheBytesOfOneAndResumeUnderAnotherNumber) {
  const OutputSpec spec = spec_in(scratch.path());
  for (const int guests : {2, 1}) {
    const auto owner = open_output(OutputLock(spec.name.path, eager(disk)), spec);
    const std::string ticket = owner->share();
    EXPECT_THROW(join_output(spec_in(scratch.path(), "other"), ticket, 1, disk), Error);
    std::vector<Box> tiles = tiles_of(owner->remaining());
    ASSERT_EQ(tiles.size(), guests == 2 ? 4 : 2);
    for (int number = 1; number <= guests; ++number, tiles.pop_back()) {
      const auto guest = join_output(spec, ticket, number, disk);
      write(*guest, tiles.back());
      guest->checkpoint();
    }
    EXPECT_THROW(owner->commit(), Error) << "pixels are missing";
    if (guests == 2) continue;
    write(*owner, tiles[0]);
    EXPECT_TRUE(owner->commit());
  }
  EXPECT_TRUE(contents(spec.name.path) == new_bytes);
  EXPECT_EQ(files_in(scratch.path()), only_the_output);
}

TEST_P(OutputTest, StaysLockedWhileAnyWriterLives) {
  const OutputSpec spec = spec_in(scratch.path());
  auto owner = open_output(OutputLock(spec.name.path, disk), spec);
  EXPECT_THROW(OutputLock{spec.name.path}, OutputBusyError);
  auto guest = join_output(spec, owner->share(), 1, disk);
  owner.reset();
  EXPECT_THROW(OutputLock{spec.name.path}, OutputBusyError);
  guest.reset();
  check_and_mend(scratch.path(), false, "first");
}

TEST_P(OutputTest, LeavesAFileAloneThatAppearsDuringTheRun) {
  const OutputSpec spec = spec_in(scratch.path());
  const auto output = open_output(OutputLock(spec.name.path, disk), spec);
  write(*output, whole(spec.shape()));
  std::ofstream(spec.name.path) << "a colleague's";
  EXPECT_THROW(output->commit(), Error);
  output->discard();
  EXPECT_EQ(contents(spec.name.path), "a colleague's");
  EXPECT_EQ(files_in(scratch.path()), only_the_output);
}

TEST_P(OutputTest, IsNotUpToDateOnceCutShort) {
  run(scratch.path());
  EXPECT_EQ(inspect_output(scratch / name).kind, Kind::ours);
  fs::resize_file(scratch / name, new_bytes.size() - 1);
  EXPECT_EQ(inspect_output(scratch / name).kind,
            name.ends_with(".tif") ? Kind::ours_damaged : Kind::foreign_hdf5);
}

INSTANTIATE_TEST_SUITE_P(Formats, OutputTest,
                         testing::Values(Variant{"plain.tif", Compression::none},
                                         Variant{"plain.h5", Compression::none},
                                         Variant{"zstd.tif", Compression::zstd},
                                         Variant{"gzip.nxs", Compression::deflate}),
                         [](const auto& variant) {
                           std::string name = variant.param.name;
                           return name.replace(name.find('.'), 1, "_");
                         });

TEST(Journal, VouchesForAWholeFirstPartOfItsEntriesWhicheverByteIsDamaged) {
  const Progress first{.boxes = {{{0, 8}, {0, 2}}}};
  const Progress second{.blocks = {{3, 0, 100, 20, 77}}};
  Progress both = first;
  both.add(second);
  const std::string head = journal_header(42, 1) + journal_entry(first, true);
  const std::string bytes = head + journal_entry(second, true);
  const JournalContext context{
      .identity = 42, .shape = {8, 8}, .block_count = 4, .largest_block = 64};
  EXPECT_EQ(parse_journal(bytes, context), both);
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    const Progress expected = at < head.size() ? Progress{} : first;
    std::string damaged = bytes;
    damaged[at] ^= 0x40;
    EXPECT_EQ(parse_journal(damaged, context), expected) << at;
    EXPECT_EQ(parse_journal(bytes.substr(0, at), context), expected) << at;
  }
}

}  // namespace
}  // namespace halotile
