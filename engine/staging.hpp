#pragma once

#include "engine/device.hpp"
#include "engine/run.hpp"

namespace halotile {

// The row pitch of a tile in staging memory, in pixels.
Index staging_pitch(Index width, PixelType type);

// Lays out the tile that gives `box` of the image in a slot's memory, but for an `output` that has
// a place of its own.
StagedTile stage_tile(const Task& task, const Box& box, Slot& slot,
                      const std::optional<PixelView>& output = std::nullopt);

// Fills the tile's inputs, with their borders, and finds their ranges.
void read_inputs(const Task& task, StagedTile& tile);

}  // namespace halotile
