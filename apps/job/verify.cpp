#include "apps/job/verify.hpp"

#include <atomic>
#include <cmath>

#include "apps/job/files.hpp"
#include "apps/job/parallel.hpp"
#include "apps/job/recipe.hpp"
#include "apps/job/windows.hpp"
#include "engine/filter.hpp"

namespace halotile {
namespace {

namespace fs = std::filesystem;

constexpr Index chunk_cache_bytes = Index{128} << 20;

Record record_of_result(const fs::path& output) {
  detect_format(output);  // says why, if it cannot be read
  const ExistingOutput existing = inspect_output(output);
  if (existing.kind == ExistingOutput::Kind::ours_damaged) {
    throw Error("{}: it has been cut short", output.string());
  }
  if (existing.record.empty()) {
    throw Error("{}: it has no record of how it was made, so halotile did not write it",
                output.string());
  }
  try {
    Record record = parse_record(existing.record);
    if (!record.synth.empty()) throw Error("it is a test scan, not the result of a filter");
    return record;
  } catch (const Error& error) {
    throw Error("{}: {}", output.string(), error.what());
  }
}

// What is wrong here is a stored file, not the command, so it is no UsageError.
Recipe recipe_again(const fs::path& output, const Record& record) try {
  const RecordFolder folder(output);
  Recipe recipe = recipe_of(record, folder);
  for (std::size_t i = 0; i < record.steps.size(); ++i) {
    const StepRecord& step = recipe.chain().records().at(i);
    if (step.weights_hash == record.steps[i].weights_hash) continue;
    throw Error("the weights in the kernel file {} have changed since it was made",
                step.kernel_keys.empty() ? "" : step.spec.parameters.at(step.kernel_keys[0]));
  }
  return recipe;
} catch (const Error& error) {
  throw Error("{}: {}", output.string(), error.what());
}

// The reference takes a pixel's whole window, so wide kernels get fewer pixels.
Index pixel_budget(const Filter& filter) {
  const Extent block = filter.traits().block;
  const Extent reach = filter.footprint(whole(block)).front().extent();
  const Index taps = (reach.width - block.width + 1) * (reach.height - block.height + 1);
  return std::clamp<Index>((Index{1} << 31) / std::max<Index>(taps, 1), 1 << 11, 1 << 20);
}

std::string shape_text(Shape s) { return fmt::format("{}x{}x{}", s.width, s.height, s.frames); }

std::string value_text(double value) {
  return std::isnan(value) ? "nodata" : fmt::format("{:.10g}", value);
}

}  // namespace

Verification verify_output(const VerifyJob& job, const KeepGoing& keep_going) {
  const Record record = record_of_result(job.output);
  const Recipe recipe = recipe_again(job.output, record);
  ImageName input_name = job.input;
  if (input_name.dataset.empty() && detect_format(input_name.file) == Format::hdf5) {
    input_name.dataset = record.input_dataset;
  }
  Input input = open_job_input(input_name, recipe.options());
  const Input output = open_input({job.output, record.dataset}, {.as_result = true});
  for (Source* source : {input.source.get(), output.source.get()}) {
    source->limit_cache(std::max(source->layout().chunk_bytes, chunk_cache_bytes));
  }

  const SourceLayout& layout = input.source->layout();
  const Rect region = recipe.options().region.value_or(whole(layout.shape.extent()));
  const Shape shape = output.source->layout().shape;
  if (!whole(layout.shape.extent()).contains(region) ||
      shape != Shape{region.x.size(), region.y.size(), layout.shape.frames}) {
    throw Error("{} of {} pixels cannot have been made from {} of {}", job.output.string(),
                shape_text(shape), input_name.text(), shape_text(layout.shape));
  }

  // Flats in the input are opened once, by `bind`, and then serve every window.
  std::map<std::string, std::shared_ptr<Source>> within;
  const BoundChain bound = recipe.chain().bind(layout, [&](const std::string& name) {
    return within[name] = recipe.opener_within(input)(name);
  });
  const ImageOpener open_within = [&](const std::string& name) { return within.at(name); };

  Verification result{.output_pixels = shape.volume()};
  const RecordedFile& origin = record.input_files.front();
  if (!file_is_as(input_name.file, origin.size, origin.mtime_ns)) {
    result.notes.push_back(fmt::format("{} has another size or time than the input of {} had",
                                       input_name.file.string(), job.output.string()));
  }
  const Index budget = pixel_budget(*bound.filter);
  const bool checks_all = job.every_pixel || shape.volume() <= budget;
  const Grid all(whole(shape), {256, 128, 1});
  const std::vector<Box> sample =
      checks_all ? std::vector<Box>{} : sample_windows(shape, budget, job.seed);
  double expected = checks_all ? shape.volume() : 0;
  for (const Box& window : sample) expected += window.volume();
  result.windows = checks_all ? all.size() : std::ssize(sample);

  std::atomic<Index> pixels = 0;
  std::atomic<bool> going = true;
  const auto check = [&](Index number) {
    if (!going) return;
    const Box window = checks_all ? all.piece(number) : sample[number];
    const PixelBuffer stored(output.source->layout().type, window);
    output.source->read(stored.view());
    const PixelView in_image = stored.view().shifted(region.x.begin, region.y.begin);
    if (const auto wrong = recipe.chain().compare(*input.source, open_within, in_image)) {
      throw Error("{}: pixel {},{} of frame {} is {}, but the reference gives {} (within {:.3g}){}",
                  job.output.string(), wrong->x - region.x.begin, wrong->y - region.y.begin,
                  window.frames.begin, value_text(wrong->found), value_text(wrong->expected),
                  wrong->tolerance, result.notes.empty() ? "" : "\n" + result.notes.front());
    }
    pixels += window.volume();
  };
  run_polling(
      [&] {
        for_each_in_parallel({0, result.windows}, job.threads, check);
      },
      [&] { going = going && keep_going({.pixels = pixels, .expected_pixels = expected}); });
  result.pixels = pixels;
  result.stopped = !going;
  return result;
}

}  // namespace halotile
