#pragma once

#include <cstdint>
#include <vector>

#include "engine/geometry.hpp"

namespace halotile {

// An encoded block in a spool.
struct SpooledBlock {
  Index number = 0;  // on the grid of blocks
  Index writer = 0;  // whose spool
  Index offset = 0;
  Index size = 0;
  std::uint64_t checksum = 0;

  bool operator==(const SpooledBlock&) const = default;
};

// Finished work, in no order and perhaps some of it twice.
struct Progress {
  std::vector<Box> boxes;            // of a plain output
  std::vector<SpooledBlock> blocks;  // of a compressed one

  bool empty() const { return boxes.empty() && blocks.empty(); }
  void add(const Progress& more);
  bool operator==(const Progress&) const = default;
};

// The same pixels in file order, with neighbours joined wherever two make a box.
std::vector<Box> coalesce(std::vector<Box> boxes);

// What is left of `all` without `done`, in file order.
std::vector<Box> uncovered(const Box& all, std::vector<Box> done);

}  // namespace halotile
