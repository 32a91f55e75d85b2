#include "apps/preview/preview.hpp"

#include <atomic>
#include <cmath>

#include "apps/job/device_kinds.hpp"
#include "apps/job/files.hpp"
#include "apps/job/parallel.hpp"
#include "apps/job/recipe.hpp"
#include "apps/preview/picture.hpp"
#include "engine/host.hpp"
#include "engine/text.hpp"

namespace halotile {
namespace {

constexpr Index gap = 8;

void check_output(const PreviewJob& job, const Input& input) {
  const std::string name = job.output.string();
  if (lower_case(job.output.extension().string()) != ".png")
    throw UsageError("{}: a preview's name must end in .png", name);
  if (!file_id(job.output)) return;
  const std::optional<bool> is_own = is_own_png(job.output);
  if (!is_own || file_id(job.output) == file_id(input.name.file)) {
    throw Error("{} is not a picture that may be replaced; choose another name", name);
  }
  if (!*is_own && !job.options.overwrite)
    throw Error("{} is not one of halotile's previews; --overwrite replaces it", name);
}

// The first frame of a source.
class FirstFrame final : public Source {
 public:
  explicit FirstFrame(std::shared_ptr<Source> source)
      : source_(std::move(source)), layout_(source_->layout()) {
    layout_.shape.frames = layout_.chunk.frames = 1;
  }

  const SourceLayout& layout() const override { return layout_; }
  void read(const PixelView& pixels) override { source_->read(pixels); }
  void limit_cache(Index bytes) override { source_->limit_cache(bytes); }

 private:
  std::shared_ptr<Source> source_;
  SourceLayout layout_;
};

// Needs no device. Gives false if it was stopped.
bool shrink(Source& source, const Rect& region, Overview& overview, const Options& options,
            const KeepGoing& keep_going) {
  constexpr Index piece_pixels = Index{1} << 17;
  const SourceLayout& layout = source.layout();
  const Index factor = overview.block().width;
  const Index width =
      std::min(round_up(region.x.size(), factor), round_up(8 * piece_pixels / factor + 1, factor));
  const Grid pieces(on_frames(whole(region.extent()), {0, 1}),
                    {width, round_up(ceil_div(piece_pixels, width), factor), 1});
  const Index rows_under_way =
      (options.threads.value_or(allowed_cores()) + 1) * pieces.cell(0).y.size();
  const Index chunks = (ceil_div(region.x.size(), layout.chunk.width) + 1) *
                       (ceil_div(rows_under_way, layout.chunk.height) + 2);
  source.limit_cache(
      std::min(chunks * layout.chunk_bytes, options.memory.value_or(default_memory_budget()) / 2));

  std::atomic<Index> done = 0;
  std::atomic<bool> going = true;
  const auto add_piece = [&](Index number) {
    if (!going) return;
    const PixelBuffer buffer(layout.type, pieces.piece(number));
    source.read(buffer.view().shifted(region.x.begin, region.y.begin));
    overview.write(buffer.view());
    done += buffer.view().box.volume();
  };
  run_polling(
      [&] {
        for_each_in_parallel({0, pieces.size()}, options.threads, add_piece);
      },
      [&] {
        going = going &&
                keep_going({.pixels = done, .expected_pixels = static_cast<double>(region.area())});
      });
  return going;
}

// A window in the middle that is shown pixel for pixel.
Rect middle_of(Extent image, Index side) {
  const auto middle = [&](Index size) {
    return intersect(shift({0, side}, (size - side) / 2), {0, size});
  };
  return {middle(image.width), middle(image.height)};
}

}  // namespace

std::vector<std::string> write_preview(const PreviewJob& job, const KeepGoing& keep_going) {
  const Options& options = job.options;
  check_options(options);
  std::optional<Recipe> recipe;
  if (!job.steps.empty()) recipe.emplace(job.steps, options);
  Input input = open_job_input(parse_image_name(job.input), options);
  check_output(job, input);
  const auto source = std::make_shared<FirstFrame>(input.source);
  const Extent image = source->layout().shape.extent();
  const Index side = recipe ? (job.longest_side - gap) / 2 : job.longest_side;
  const Rect region =
      recipe && !options.region ? middle_of(image, side) : region_within(image, options);
  const Index longest = std::max(region.x.size(), region.y.size());
  const Index factor = ceil_div(longest, side);
  const Index zoom = std::max<Index>(job.longest_side / 2 / longest, 1);

  Overview before(region.extent(), factor, source->layout().nodata_mark());
  if (!shrink(*source, region, before, options, keep_going)) return {};
  const Stretch stretch = Stretch::of(before.values());
  const Extent panel{before.size().width * zoom, before.size().height * zoom};
  Picture picture{{recipe ? 2 * panel.width + gap : panel.width, panel.height}};
  picture.colours.assign(picture.size.area(), {255, 255, 255});
  picture.draw(before, stretch, zoom, 0, 0);
  std::string legend = stretch.legend();
  bool has_nodata =
      std::ranges::any_of(before.values(), [](float value) { return std::isnan(value); });

  if (recipe) {
    const auto after = std::make_shared<Overview>(region.extent(), factor);
    const BoundChain bound = recipe->chain().bind(source->layout(), recipe->opener_within(input));
    RunOptions run_options = options.for_run();
    run_options.keep_going = [&](Index pixels) {
      return keep_going({.pixels = pixels, .expected_pixels = static_cast<double>(region.area())});
    };
    const RunReport report = run_task(kind_for_fft(open_devices(options.for_devices())).devices,
                                      {source, bound.filter, after, region}, run_options);
    if (report.stopped) return {};
    // Steps that keep the brightness are judged best on the same scale.
    const bool same_scale = std::abs(recipe->chain().offset_gain().value_or(0) - 1) < 0.01;
    const Stretch later = same_scale ? stretch : Stretch::of(after->values());
    picture.draw(*after, later, zoom, panel.width + gap, 0);
    legend = same_scale ? "before and after: " + legend
                        : fmt::format("before: {}; after: {}", legend, later.legend());
    has_nodata |= report.nodata_pixels > 0;
  }
  write_png(job.output, picture);

  const Index frames = input.source->layout().shape.frames;
  return {fmt::format("{}: region {},{},{},{}{} at {}:{}", job.output.string(), region.x.begin,
                      region.y.begin, region.x.size(), region.y.size(),
                      frames > 1 ? fmt::format(" of the first of {} frames", frames) : "", zoom,
                      factor),
          legend + (has_nodata ? "; nodata green" : "")};
}

}  // namespace halotile
