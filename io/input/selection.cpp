// The chosen frames and channel of a stored image, as a Source.

#include <cmath>
#include <numeric>

#include "engine/error.hpp"
#include "engine/text.hpp"
#include "io/input/stored_image.hpp"

namespace halotile {
namespace {

// Samples are averaged, and masks applied, this many pixels at a time.
constexpr Index piece_pixels = Index{1} << 16;

bool is_channel_axis(const Axis& axis) {
  return axis.role == Axis::Role::outer &&
         (axis.name == "C" || axis.name == "c" || axis.name == "channel");
}

void select_channel(const std::string& name, std::vector<Axis>& axes, const InputOptions& options) {
  auto axis = std::ranges::find_if(
      axes, [](const Axis& a) { return a.role == Axis::Role::channel && a.size > 1; });
  if (!options.channel) {
    if (axis == axes.end()) return;
    throw Error(
        "{}: its pixels have {} samples; choose one with --channel 0 to {}, or --channel mean",
        name, axis->size, axis->size - 1);
  }
  if (axis == axes.end()) axis = std::ranges::find_if(axes, is_channel_axis);
  const Index channels = axis == axes.end() ? 1 : axis->size;
  const std::optional<Index> index = options.channel->index;
  if (index >= channels) {
    throw Error("{}: --channel {}: it has {}", name, *index,
                channels == 1 ? "only channel 0" : fmt::format("channels 0 to {}", channels - 1));
  }
  if (axis == axes.end()) return;
  axis->role = Axis::Role::channel;
  if (index) axis->selected = {*index, *index + 1};
}

void select_frames(const std::string& name, std::vector<Axis>& axes, Interval frames) {
  const auto axis = std::ranges::find(axes, Axis::Role::outer, &Axis::role);
  const Index count = axis == axes.end() ? 1 : axis->size;
  if (!Interval{0, count}.contains(frames)) {
    throw Error("{}: --frames {}:{}: it has only {} frame{}", name, frames.begin, frames.end, count,
                count == 1 ? "" : "s");
  }
  if (axis != axes.end()) axis->selected = frames;
}

// GDAL keeps a scale, an offset and a unit for each band.
void take_band_values(Metadata& metadata, Interval bands) {
  const auto common = [&](std::string_view role) -> std::optional<std::string> {
    std::vector<std::string> values;
    for (const GdalItem& item : metadata.tiff.gdal) {
      if (item.role == role && item.sample && bands.contains(*item.sample))
        values.push_back(item.value);
    }
    if (values.empty() || std::ranges::count(values, values[0]) != bands.size())
      return std::nullopt;
    return values[0];
  };
  if (const auto scale = common("scale")) metadata.value_scale = leading_number(*scale);
  if (const auto offset = common("offset")) metadata.value_offset = leading_number(*offset);
  if (const auto unit = common("unittype")) metadata.value_unit = *unit;
}

Interval channels_of(const std::vector<Axis>& axes) {
  for (const Axis& axis : axes) {
    if (axis.role == Axis::Role::channel && axis.size > 1) return axis.selected;
  }
  return {0, 1};
}

std::vector<double> nodata_in_force(const Metadata& metadata, const InputOptions& options) {
  if (!options.nodata) return metadata.nodata;
  return options.nodata->value ? std::vector{*options.nodata->value} : std::vector<double>{};
}

PixelType pixel_type(const StoredImage& image, const InputOptions& options) {
  const SampleType type = image.metadata.sample_type;
  if (channels_of(image.metadata.axes).size() > 1 || image.mask) return PixelType::float32;
  if (type.kind == SampleType::Kind::unsigned_integer && type.bits <= 16) return PixelType::uint16;
  const bool is_int32 = type.kind == SampleType::Kind::signed_integer && type.bits == 32;
  return options.as_result && is_int32 ? PixelType::int32 : PixelType::float32;
}

class Selection final : public Source {
 public:
  Selection(const StoredImage& image, const InputOptions& options)
      : storage_(image.storage),
        mask_(image.mask),
        channels_(channels_of(image.metadata.axes)),
        convert_(image.metadata.sample_type, pixel_type(image, options),
                 nodata_in_force(image.metadata, options), options.exact_integers,
                 image.name.text()),
        watches_corners_(image.metadata.georeferenced() && image.metadata.nodata.empty() &&
                         !options.nodata) {
    const Metadata& metadata = image.metadata;
    const SampleType type = metadata.sample_type;
    layout_ = {.shape = {metadata.x().size, metadata.y().size, 1},
               .type = pixel_type(image, options),
               .may_hold_nodata = !type.is_integer() || !convert_.marks().empty() || mask_,
               .short_integers = type.is_integer() && type.bits <= 16 && channels_.size() == 1,
               .chunk = storage_->chunk(),
               .chunk_bytes = storage_->chunk_bytes()};
    if (layout_.type == PixelType::uint16 && !convert_.marks().empty()) {
      layout_.nodata = static_cast<std::uint16_t>(convert_.marks().front());
    }
    for (const Axis& axis : metadata.axes) {
      if (axis.role == Axis::Role::y) break;
      plane_axes_.insert(plane_axes_.begin(),
                         {axis.size, axis.selected, axis.role == Axis::Role::channel});
      if (axis.role == Axis::Role::outer) layout_.shape.frames *= axis.selected.size();
    }
    layout_.chunk.frames = std::min(layout_.chunk.frames, layout_.shape.frames);
    interleaved_ =
        metadata.axes.back().role == Axis::Role::channel && metadata.axes.back().size > 1;
    // A mean of planes needs a chunk of each at once.
    if (!interleaved_) layout_.chunk_bytes *= channels_.size();
  }

  const SourceLayout& layout() const override { return layout_; }
  void limit_cache(Index bytes) override { storage_->limit_cache(bytes); }

  void read(const PixelView& pixels) override {
    if (pixels.box.empty()) return;
    if (channels_.size() == 1 && !mask_) {
      read_channel(*storage_, convert_, channels_.begin, pixels);
    } else {
      const Index rows = ceil_div(piece_pixels, pixels.box.x.size());
      const Grid pieces(pixels.box, {layout_.shape.width, rows, 1});
      for (Index i = 0; i < pieces.size(); ++i) read_mean(pixels.crop(pieces.piece(i)));
    }
    if (watches_corners_) look_at_corners(pixels);
  }

  void add_notes(std::vector<std::string>& notes) const {
    if (const Index holes = storage_->holes(); holes > 0 && !convert_.holes_are_nodata()) {
      notes.push_back(
          fmt::format("{} of its tiles or chunks {} never written, and read as the fill value; "
                      "--nodata makes them nodata",
                      holes, holes == 1 ? "was" : "were"));
    }
    if (has_zero_corner_) {
      notes.emplace_back(
          "it is georeferenced and has a corner of zeros, but declares no nodata; "
          "if zero means no data, use --nodata 0");
    }
    if (convert_.overflowed())
      notes.emplace_back("its values beyond +-3.4e38, which float32 cannot hold, are nodata");
  }

 private:
  struct PlaneAxis {
    Index size;
    Interval selected;
    bool is_channel;
  };

  void read_channel(Storage& storage, const Conversion& convert, Index channel,
                    const PixelView& pixels) const {
    std::vector<Index> planes(pixels.box.frames.size());
    for (Index i = 0; i < std::ssize(planes); ++i) {
      Index frame = pixels.box.frames.begin + i;
      Index stride = 1;
      for (const auto& [size, selected, is_channel] : plane_axes_) {
        planes[i] += stride * (is_channel ? channel : selected.begin + frame % selected.size());
        if (!is_channel) frame /= selected.size();
        stride *= size;
      }
    }
    storage.read({planes, interleaved_ ? channel : 0, pixels, convert});
  }

  // Nodata in any channel gives nodata.
  void read_mean(const PixelView& mean) const {
    const Index count = mean.box.volume();
    std::vector<float> values(count);
    std::vector<double> sums(count);
    std::vector<std::uint16_t> masked(mask_ ? count : 0);
    const Conversion widen({.bits = 8}, PixelType::uint16, {}, false, "");
    for (Index channel = channels_.begin; channel < channels_.end; ++channel) {
      read_channel(*storage_, convert_, channel,
                   dense_view(values.data(), PixelType::float32, mean.box));
      if (mask_)
        read_channel(*mask_, widen, channel,
                     dense_view(masked.data(), PixelType::uint16, mean.box));
      for (Index i = 0; i < std::ssize(masked); ++i)
        values[i] = masked[i] != 0 ? nodata_float32 : values[i];
      for (Index i = 0; i < count; ++i) sums[i] += values[i];
    }
    const auto channels = static_cast<double>(channels_.size());
    for (Index i = 0; i < count && channels > 1; ++i)
      values[i] = static_cast<float>(sums[i] / channels);
    copy_pixels(dense_view(values.data(), PixelType::float32, mean.box), mean);
  }

  void look_at_corners(const PixelView& pixels) {
    constexpr Index side = 4;
    const Shape shape = layout_.shape;
    for (const Index x : {Index{0}, shape.width - side}) {
      for (const Index y : {Index{0}, shape.height - side}) {
        const Box corner{{x, x + side}, {y, y + side}, pixels.box.frames};
        if (!pixels.box.contains(corner)) continue;
        const PixelView part = pixels.crop(corner);
        bool all_zero = true;
        for_each_row(corner, [&](Index row, Index frame) {
          all_zero &= std::count(part.row(row, frame), part.row(row, frame) + part.row_bytes(),
                                 std::byte{0}) == part.row_bytes();
        });
        if (all_zero) has_zero_corner_ = true;
      }
    }
  }

  std::shared_ptr<Storage> storage_;
  std::shared_ptr<Storage> mask_;
  Interval channels_;
  Conversion convert_;
  SourceLayout layout_;
  std::vector<PlaneAxis> plane_axes_;  // those before y, innermost first
  bool interleaved_ = false;           // the channels lie together in a pixel
  bool watches_corners_;
  std::atomic<bool> has_zero_corner_ = false;
};

}  // namespace

Input select_from(StoredImage image, const InputOptions& options) {
  std::vector<Axis>& axes = image.metadata.axes;
  select_channel(image.name.text(), axes, options);
  if (options.frames) select_frames(image.name.text(), axes, *options.frames);
  take_band_values(image.metadata, channels_of(axes));
  const auto source = std::make_shared<Selection>(image, options);
  return {std::move(image.name), source, std::move(image.metadata), std::move(image.files),
          [source, first = std::move(image.notes)] {
            std::vector<std::string> notes = first;
            source->add_notes(notes);
            return notes;
          }};
}

}  // namespace halotile
