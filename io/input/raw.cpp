#include "engine/error.hpp"
#include "io/input/stored_image.hpp"

namespace halotile {
namespace {

StoredImage open_raw(const ImageName& name, const std::shared_ptr<const SourceFile>& file,
                     const InputOptions& options) {
  using enum Axis::Role;
  const RawOptions raw = options.raw.value();
  const Index bytes = file->size() - raw.offset;
  if (bytes <= 0)
    throw Error("{}: it has {} bytes, and none after --raw-offset {}", file->name(), file->size(),
                raw.offset);
  check_size(file->name(), {whole_axis(y, raw.height.value_or(1)), whole_axis(x, raw.width)});

  const Index unit = raw.width * raw.height.value_or(1) * raw.type.bytes();
  const Index units = bytes / unit;
  const bool picks_whole_frames = raw.height && options.frames && options.frames->end <= units;
  if (bytes % unit != 0 && !picks_whole_frames) {
    throw Error(
        "{}: its {} bytes{} are not whole {} of {} bytes ({}{} {}): {} are left over; check --raw, "
        "--raw-dtype and --raw-offset{}",
        file->name(), bytes, raw.offset > 0 ? " after the offset" : "",
        raw.height ? "frames" : "rows", unit, raw.width,
        raw.height ? fmt::format("x{}", *raw.height) : "", raw.type.name(), bytes % unit,
        raw.height && units > 0 ? fmt::format(", or take --frames 0:{}", units) : "");
  }
  const Shape shape =
      raw.height ? Shape{raw.width, *raw.height, units} : Shape{raw.width, units, 1};
  StoredImage image{.name = name,
                    .metadata = {.sample_type = raw.type},
                    .files = {file->identity()},
                    .layout = "contiguous"};
  std::vector<Axis>& axes =
      image.metadata.axes = {whole_axis(y, shape.height), whole_axis(x, shape.width)};
  if (shape.frames > 1) axes.insert(axes.begin(), whole_axis(outer, shape.frames));
  check_size(file->name(), axes);
  image.storage = plain_storage(file, raw.offset, shape, 1, raw.type.bytes());
  return image;
}

}  // namespace

extern const InputFormat raw_input{.name = "raw", .open = open_raw};

}  // namespace halotile
