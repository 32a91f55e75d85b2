#include <gtest/gtest.h>

#include "engine/error.hpp"
#include "engine/plan.hpp"
#include "tests/simulation/simulation.hpp"
#include "tests/support/dice.hpp"

namespace halotile {
namespace {

void expect_partition(const std::vector<Box>& pieces, const Box& box) {
  Index volume = 0;
  for (std::size_t i = 0; i < pieces.size(); ++i) {
    ASSERT_TRUE(!pieces[i].empty() && box.contains(pieces[i]));
    for (std::size_t j = 0; j < i; ++j) ASSERT_TRUE(intersect(pieces[i], pieces[j]).empty());
    volume += pieces[i].volume();
  }
  EXPECT_EQ(volume, box.volume());
}

constexpr Box around_zero{{-9, 9}, {-9, 9}, {-2, 3}};

TEST(Geometry, SubtractLeavesAllButTheHole) {
  Dice dice(1);
  for (int round = 0; round < 500; ++round) {
    const Box box = dice.within(around_zero);
    const Box hole = dice.within(around_zero);
    std::vector<Box> pieces = subtract(box, hole);
    if (!intersect(box, hole).empty()) pieces.push_back(intersect(box, hole));
    expect_partition(pieces, box);
  }
}

TEST(Geometry, GridCutsABoxAlongItsCells) {
  Dice dice(2);
  for (int round = 0; round < 200; ++round) {
    const Box box = dice.within(around_zero);
    const Shape cell{dice.between(1, 12), dice.between(2, 12), dice.between(1, 3)};
    const Grid grid(box, cell);
    std::vector<Box> pieces;
    for (Index i = 0; i < grid.size(); ++i) {
      pieces.push_back(grid.piece(i));
      EXPECT_EQ(grid.cell(i).shape(), cell);
      EXPECT_EQ(align_outward(grid.piece(i).rect(), cell.extent()), grid.cell(i).rect());
    }
    expect_partition(pieces, box);
  }
}

TEST(Geometry, GridCountsBeyond32Bits) {
  const Grid grid(whole(Shape{100'000, 150'000, 4}), {2, 1, 1});
  ASSERT_EQ(grid.size(), 30'000'000'000);
  EXPECT_EQ(grid.piece(grid.size() - 1), (Box{{99'998, 100'000}, {149'999, 150'000}, {3, 4}}));
}

TEST(Border, IndicesAreThoseOfNumpyPad) {
  const auto padded = [](Index size, BorderMode mode) {
    std::string digits;
    for (Index i = -7; i < size + 7; ++i) digits += std::to_string(border_index(i, size, mode));
    return digits;
  };
  EXPECT_EQ(padded(3, BorderMode::reflect), "00122100122100122");
  EXPECT_EQ(padded(3, BorderMode::mirror), "12101210121012101");
  EXPECT_EQ(padded(3, BorderMode::nearest), "00000000122222222");
  EXPECT_EQ(padded(3, BorderMode::wrap), "20120120120120120");
  EXPECT_EQ(padded(1, BorderMode::mirror), "000000000000000");
}

TEST(Border, ReadsThePaddedImageWhateverTheHalo) {
  Dice dice(3);
  for (int round = 0; round < 1000; ++round) {
    const Shape shape{dice.between(1, 12), dice.between(1, 12), 2};
    CallbackSource source;
    source.source_layout.shape = shape;
    source.on_read = [&](const PixelView& pixels) {
      ASSERT_TRUE(whole(shape).contains(pixels.box));
      fill_with_pattern(pixels);
    };
    const Border border = dice.border();
    const Box tile = dice.within(whole(shape));
    const Box box = on_frames(expand(tile.rect(), dice.halo(40)), tile.frames);
    const PixelBuffer buffer(PixelType::uint16, box);
    read_with_border(source, border, buffer.view());
    int wrong = 0;
    for_each_pixel(box, [&](Index x, Index y, Index frame) {
      wrong += *buffer.view().at<std::uint16_t>(x, y, frame) !=
               padded_pattern(x, y, frame, shape.extent(), border);
    });
    ASSERT_EQ(wrong, 0) << "round " << round;
  }
}

TEST(Border, SixteenBitsCarryOnlyWholeValidConstants) {
  const SourceLayout layout{.nodata = 9};
  for (const double value : {0.0, 65535.0}) {
    EXPECT_TRUE(can_carry(layout, {BorderMode::constant, value}));
  }
  for (const double value : {9.0, -1.0, -0.0, 0.5, 65536.0}) {
    EXPECT_FALSE(can_carry(layout, {BorderMode::constant, value})) << value;
  }
}

Task windowed_task(Shape shape, Halo halo, FilterTraits traits = {}) {
  Task task = blank_task(shape);
  task.filter = std::make_shared<WindowFilter>(halo, std::move(traits));
  return task;
}

constexpr Index plenty = Index{4} << 30;

TEST(Plan, FitsTheBudgetOrNamesOneThatDoes) {
  Dice dice(4);
  int refused = 0;
  for (int round = 0; round < 1000; ++round) {
    const Shape shape{dice.size(200'000), dice.size(200'000), dice.size(300)};
    const Task task = windowed_task(shape, dice.halo(600), {.scratch_planes = dice.between(0, 3)});
    SourceLayout& layout = dynamic_cast<CallbackSource&>(*task.source).source_layout;
    layout.chunk = {dice.size(512), dice.size(512), dice.size(4)};
    layout.chunk_bytes = dice.between(0, 1) * 2 * layout.chunk.volume();
    const Shape block{dice.size(256), dice.size(256), 1};
    dynamic_cast<CallbackSink&>(*task.sink).block_shape = block;
    const std::vector<DeviceLimits> devices(dice.between(1, 4), {.slots = 3, .is_host = true});
    Index budget = dice.size(Index{1} << 26);
    TilePlan plan;
    try {
      plan = plan_tiles(task, devices, std::nullopt, budget);
    } catch (const Error& error) {
      ++refused;
      const std::string message = error.what();
      budget = std::stoll(message.substr(message.rfind(' '))) << (message.back() == 'K' ? 10 : 20);
      plan = plan_tiles(task, devices, std::nullopt, budget);
    }
    ASSERT_TRUE(plan.tile.width % block.width == 0 && plan.tile.height % block.height == 0);
    const Box tile = intersect(whole(plan.tile), whole(shape));
    const Index input = task.filter->footprint(tile.rect()).front().area() * tile.frames.size();
    const Index slot = (2 + 4 * task.filter->traits().scratch_planes) * input + 4 * tile.volume();
    ASSERT_GE(plan.cache_bytes, layout.chunk_bytes);
    ASSERT_LE(count_slots(devices, plan.slots_per_device) * slot + plan.cache_bytes, budget)
        << "round " << round;
  }
  EXPECT_GT(refused, 20);
  EXPECT_LT(refused, 500);
}

TEST(Plan, KeepsInputsWithinADevicesImagesAndBuffers) {
  Dice dice(5);
  for (int round = 0; round < 500; ++round) {
    const Shape shape{dice.size(300'000), dice.size(300'000), dice.size(5000)};
    const Task task = windowed_task(shape, dice.halo(200));
    const std::array devices{DeviceLimits{.largest_input = {8192, 8192}},
                             DeviceLimits{.largest_buffer = Index{8} << 20}};
    const auto wanted = round % 2 == 0 ? std::optional(shape.extent()) : std::nullopt;
    const Box tile = intersect(whole(plan_tiles(task, devices, wanted, plenty).tile), whole(shape));
    const Extent input = task.filter->footprint(tile.rect()).front().extent();
    ASSERT_LE(input.width, 8192);
    ASSERT_LE(input.height * tile.frames.size(), 8192);
    ASSERT_LE(4 * input.area() * tile.frames.size(), Index{8} << 20);
  }
}

TEST(Plan, AHaloBeyondTheImageLimitDoesNotShredTheTiles) {
  const Task task = windowed_task({20'000, 2000, 1}, {5000, 5000, 0, 0});
  const std::array devices{DeviceLimits{.largest_input = {8192, 8192}}};
  EXPECT_EQ(plan_tiles(task, devices, std::nullopt, plenty).tile.width, 20'000);
}

TEST(Plan, CutsAScanIntoBandsAndPacksSmallFrames) {
  const std::array devices{DeviceLimits{}};
  const auto tile_for = [&](Shape shape) {
    return plan_tiles(windowed_task(shape, {8, 8, 8, 8}), devices, std::nullopt, plenty).tile;
  };
  EXPECT_EQ(tile_for({9216, 7824, 1}).width, 9216);
  EXPECT_GT(tile_for({32, 32, 3000}).frames, 100);
}

TEST(Plan, RefusesABudgetThatLeavesAFewPixelsToATile) {
  const std::array devices{DeviceLimits{}};
  EXPECT_THROW(plan_tiles(blank_task({9216, 7824, 1}), devices, std::nullopt, 4096), Error);
}

}  // namespace
}  // namespace halotile
