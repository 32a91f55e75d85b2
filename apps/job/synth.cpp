#include "apps/job/synth.hpp"

#include <atomic>

#include "apps/job/parallel.hpp"
#include "apps/job/replacing.hpp"
#include "apps/job/test_scan.hpp"
#include "apps/job/version.hpp"

namespace halotile {
namespace {

constexpr Index pixels_per_piece = Index{1} << 19;
constexpr double most_pixels = 0x1p56;

Record record_of(const SynthJob& job, const OutputName& name) {
  return {.version = std::string(program_version()),
          .options = {{"compress", result_options(job.options).at("compress")}},
          .dataset = name.dataset,
          .synth = {{"size", fmt::format("{}x{}", job.shape.width, job.shape.height)},
                    {"frames", std::to_string(job.shape.frames)},
                    {"seed", std::to_string(job.seed)}}};
}

OutputSpec spec_of(const SynthJob& job, const OutputName& name, const Record& record) {
  std::vector<Index> outer_axes;
  if (job.shape.frames > 1) outer_axes.push_back(job.shape.frames);
  return {.name = name,
          .extent = job.shape.extent(),
          .outer_axes = outer_axes,
          .type = PixelType::uint16,
          .compression = job.options.compress,
          .sync = !job.options.no_sync,
          .record = record_text(record)};
}

// Whole blocks, and whole rows or frames where those are small.
Shape piece_shape(Shape scan, Shape block) {
  const Index width =
      round_up(std::min(scan.width, pixels_per_piece / block.height + 1), block.width);
  const Index height = round_up(std::min(scan.height, pixels_per_piece / width + 1), block.height);
  return {width, height, round_up(pixels_per_piece / (width * height) + 1, block.frames)};
}

}  // namespace

Outcome write_test_scan(const SynthJob& job, const KeepGoing& keep_going) {
  if (static_cast<double>(job.shape.extent().area()) * job.shape.frames > most_pixels) {
    throw UsageError("a test scan may have at most {} pixels", most_pixels);
  }
  const OutputName name = parse_output_name(job.output, job.options.compress);
  const Record record = record_of(job, name);
  const auto is_up_to_date = [&](const ExistingOutput& existing) {
    const auto why_stale = [&](const Record& stored) { return recipe_difference(stored, record); };
    return decide(name.path, existing, job.options, why_stale).action == Action::skip;
  };
  if (is_up_to_date(inspect_output(name.path))) return Outcome::skipped;
  OutputLock lock(name.path);
  if (is_up_to_date(lock.inspect())) return Outcome::skipped;
  const std::shared_ptr<Output> output = open_output(std::move(lock), spec_of(job, name, record));

  double expected = 0;
  for (const Box& part : output->remaining()) expected += part.volume();
  std::atomic<Index> pixels = 0;
  std::atomic<bool> going = true;
  bool committed = false;
  const auto write_all = [&] {
    TestScan scan(job.shape, job.seed);
    for (const Box& part : output->remaining()) {
      const Grid pieces(part, piece_shape(job.shape, output->block()));
      for_each_in_parallel({0, pieces.size()}, job.options.threads, [&](Index number) {
        if (!going) return;
        const PixelBuffer piece(PixelType::uint16, pieces.piece(number));
        scan.read(piece.view());
        output->write(piece.view());
        pixels += piece.view().box.volume();
      });
    }
    committed = going && output->commit([&] { return going.load(); });
  };
  try {
    run_polling(write_all, [&] {
      going = going && keep_going({.pixels = pixels, .expected_pixels = expected});
    });
  } catch (const std::exception&) {
    output->discard();
    throw;
  }
  return committed ? Outcome::done : Outcome::unfinished;
}

}  // namespace halotile
