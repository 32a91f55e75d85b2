// The library's functions on arrays, and on the caller's own sources and sinks.

#include "apps/job/device_kinds.hpp"
#include "apps/job/files.hpp"
#include "apps/job/run_job.hpp"
#include "apps/library/session.hpp"
#include "engine/in_memory.hpp"
#include "io/input/stored_image.hpp"

namespace halotile {
namespace {

// Calls a function of the caller's for each frame of a view.
template <typename Pixel, typename Function>
void for_each_window(const PixelView& pixels, const Function& function) {
  const Box& box = pixels.box;
  for (Index frame = box.frames.begin; frame < box.frames.end; ++frame) {
    function({box.x.begin, box.y.begin, box.x.size(), box.y.size(), frame, pixels.row_pitch},
             pixels.row<Pixel>(box.y.begin, frame));
  }
}

// It goes through the same selection as a file, so that nodata and frames mean the same.
class ReaderStorage final : public Storage {
 public:
  explicit ReaderStorage(const PixelReader& reader) : reader_(reader) {}

  void read(const ReadRequest& request) override {
    for (std::size_t i = 0; i < request.planes.size(); ++i) {
      const PixelView frame = request.frame(i);
      const Box box = on_frames(frame.box.rect(), {request.planes[i], request.planes[i] + 1});
      if (request.convert.changes_nothing()) {
        fetch(frame.shifted(0, 0, box.frames.begin - frame.box.frames.begin));
        continue;
      }
      const PixelBuffer stored(frame.type, box);
      fetch(stored.view());
      request.convert({stored.view().data, bytes_per_pixel(frame.type), frame.row_bytes()}, frame);
    }
  }

 private:
  void fetch(const PixelView& pixels) const {
    if (reader_.read_uint16) return for_each_window<std::uint16_t>(pixels, reader_.read_uint16);
    for_each_window<float>(pixels, reader_.read_float32);
  }

  const PixelReader& reader_;
};

class WriterSink final : public Sink {
 public:
  explicit WriterSink(const PixelWriter& writer) : writer_(writer) {}

  void write(const PixelView& pixels) override {
    if (pixels.type == PixelType::int32)
      return for_each_window<std::int32_t>(pixels, writer_.write_int32);
    for_each_window<float>(pixels, writer_.write_float32);
  }

 private:
  const PixelWriter& writer_;
};

std::vector<Index> strides_of(std::vector<Index> given, const std::vector<Index>& shape,
                              Index bytes) {
  if (!given.empty() && given.size() != shape.size())
    throw UsageError("the array has {} axes, but {} strides", shape.size(), given.size());
  if (!given.empty()) return given;
  given.resize(shape.size());
  for (std::size_t axis = shape.size(); axis-- > 0; bytes *= shape[axis]) given[axis] = bytes;
  return given;
}

ArrayView view_of(const InputArray& array) {
  SampleType type = parse_sample_type(array.type);
  type.big_endian = array.big_endian;
  return {array.data,  type,
          array.shape, strides_of(array.strides, array.shape, type.bytes()),
          array.mask,  strides_of(array.mask_strides, array.shape, 1)};
}

Input open_view(const ArrayView& view, const Options& options) {
  return open_job_input([&](const InputOptions& reading) { return open_array(view, reading); },
                        options);
}

// The bytes from an array's lowest address to its highest.
Interval bytes_of(const void* data, const std::vector<Index>& shape,
                  const std::vector<Index>& strides, Index element) {
  const auto first = reinterpret_cast<std::intptr_t>(data);
  Interval bytes{first, first + element};
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    (strides[axis] < 0 ? bytes.begin : bytes.end) += (shape[axis] - 1) * strides[axis];
  }
  return bytes;
}

void refuse_file_options(const Options& options) {
  if (options.raw.width > 0 || options.series || options.compress != Compression::none) {
    throw UsageError("raw, series and compress are options for files");
  }
}

Summary filter_into(std::shared_ptr<Sink> sink, const Input& input, const Recipe& recipe,
                    const OnProgress& progress) {
  const Options& options = recipe.options();
  refuse_file_options(options);
  const ProtectedFiles read(recipe.files_read());
  read.check_report(options.report);
  read.check_report(options.trace);
  const SourceLayout& layout = input.source->layout();
  const Rect region = region_within(layout.shape.extent(), options);
  const BoundChain bound = recipe.chain().bind(layout);
  Summary summary;
  Devices devices = kept_devices(options.for_devices());
  if (bound.uses_fft()) {
    DeviceKind kind = kind_for_fft(devices);
    if (!kind.note.empty()) summary.notes.push_back(kind.note);
    devices = std::move(kind.devices);
  }
  const Index all = region.area() * layout.shape.frames;
  RunOptions run_options = options.for_run();
  if (progress) run_options.keep_going = [&](Index pixels) { return progress(pixels, all); };
  const RunReport report =
      run_task(devices, {input.source, bound.filter, std::move(sink), region}, run_options);
  if (report.pixels < all) throw stopped_failure();
  if (progress) progress(all, all);
  write_reports(
      {.time = report.time,
       .files = {{.outcome = Outcome::done, .pixels = all, .nodata_pixels = report.nodata_pixels}},
       .run = report},
      options);

  summary.pixels = report.pixels;
  summary.nodata_pixels = report.nodata_pixels;
  std::ranges::copy(input.notes(), std::back_inserter(summary.notes));
  return summary;
}

}  // namespace

std::vector<std::int64_t> result_shape(const InputArray& input, const Settings& settings) {
  return with_failures([&] {
    const Options options = options_of(settings);
    const Input opened = open_view(view_of(input), options);
    const Rect region = region_within(opened.source->layout().shape.extent(), options);
    std::vector<Index> shape = opened.metadata.outer_shape();
    shape.insert(shape.end(), {region.y.size(), region.x.size()});
    return shape;
  });
}

Summary apply(const InputArray& input, const OutputArray& output, const FilterSteps& steps,
              const Settings& settings, const OnProgress& progress) {
  return with_failures([&] {
    const std::shared_ptr<const Recipe> recipe = kept_recipe(steps, settings);
    const ArrayView view = view_of(input);
    const Input opened = open_view(view, recipe->options());
    const Shape shape = opened.source->layout().shape;
    const auto [width, height] = region_within(shape.extent(), recipe->options()).extent();
    const Index row_pitch = output.row_pitch == 0 ? width : output.row_pitch;
    const Index frame_pitch = output.frame_pitch == 0 ? row_pitch * height : output.frame_pitch;
    const Interval written = bytes_of(output.data, {shape.frames, height, width},
                                      {4 * frame_pitch, 4 * row_pitch, 4}, 4);
    if (!intersect(written, bytes_of(view.data, view.shape, view.strides, view.type.bytes()))
             .empty()) {
      throw UsageError(
          "the output overlaps the input, whose pixels would change while they are read");
    }
    const PixelView pixels{static_cast<std::byte*>(output.data), recipe->options().dtype,
                           whole(Shape{width, height, shape.frames}), row_pitch, frame_pitch};
    return filter_into(std::make_shared<MemorySink>(pixels), opened, *recipe, progress);
  });
}

Summary stream(const PixelReader& reader, const PixelWriter& writer, const FilterSteps& steps,
               const Settings& settings, const OnProgress& progress) {
  return with_failures([&] {
    const std::shared_ptr<const Recipe> recipe = kept_recipe(steps, settings);
    const bool is_int32 = recipe->options().dtype == PixelType::int32;
    if (!reader.read_uint16 == !reader.read_float32)
      throw UsageError("the reader needs one of read_uint16 and read_float32");
    if (is_int32 ? !writer.write_int32 : !writer.write_float32)
      throw UsageError("the writer needs write_{}32", is_int32 ? "int" : "float");
    StoredImage image{.name = {"the reader"}, .storage = std::make_shared<ReaderStorage>(reader)};
    image.metadata = {
        .sample_type = parse_sample_type(reader.read_uint16 ? "uint16" : "float32"),
        .axes = array_axes(image.name.text(), {reader.frames, reader.height, reader.width},
                           {.as_result = true})};
    const Input input =
        open_job_input([&](const InputOptions& reading) { return select_from(image, reading); },
                       recipe->options());
    return filter_into(std::make_shared<WriterSink>(writer), input, *recipe, progress);
  });
}

}  // namespace halotile
