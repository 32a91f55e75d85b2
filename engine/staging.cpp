#include "engine/staging.hpp"

namespace halotile {
namespace {

PixelView stage(Slot& slot, std::size_t index, PixelType type, const Box& box) {
  const Index pitch = staging_pitch(box.x.size(), type);
  const Index frame_pitch = pitch * box.y.size();
  const Index bytes = frame_pitch * box.frames.size() * bytes_per_pixel(type);
  return {slot.staging(index, bytes), type, box, pitch, frame_pitch};
}

Source& source_of(const Task& task, std::size_t input) {
  return input == 0 ? *task.source : *task.filter->traits().side_inputs[input - 1];
}

}  // namespace

Index staging_pitch(Index width, PixelType type) {
  return round_up(width, 16 / bytes_per_pixel(type));
}

StagedTile stage_tile(const Task& task, const Box& box, Slot& slot,
                      const std::optional<PixelView>& output) {
  StagedTile tile{task.filter.get()};
  tile.output = output ? *output : stage(slot, 0, task.filter->traits().output, box);
  for (const Rect& rect : task.filter->footprint(box.rect())) {
    const std::size_t i = tile.inputs.size();
    const Interval frames = i == 0 ? box.frames : Interval{0, 1};
    tile.inputs.push_back(
        {stage(slot, i + 1, source_of(task, i).layout().type, on_frames(rect, frames))});
  }
  return tile;
}

void read_inputs(const Task& task, StagedTile& tile) {
  const FilterTraits& traits = task.filter->traits();
  for (std::size_t i = 0; i < tile.inputs.size(); ++i) {
    Source& source = source_of(task, i);
    auto& [pixels, range] = tile.inputs[i];
    read_with_border(source, traits.border, pixels);
    // A plain 16-bit scan is not looked at: it has no nodata, and its range is bounded.
    const SourceLayout& layout = source.layout();
    if (i > 0 || layout.type != PixelType::uint16 || layout.nodata) {
      range = measure_range(pixels, layout.nodata);
    }
  }
}

}  // namespace halotile
