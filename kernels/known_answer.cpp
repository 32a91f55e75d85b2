#include "kernels/known_answer.hpp"

#include "engine/error.hpp"
#include "kernels/passes.hpp"

namespace halotile {
namespace {

// Whole numbers from half of `largest` up to it, as `like` holds them, with some nodata if it has.
PixelBuffer made_up_pixels(const Plane& like, const Box& box, double largest, bool with_nodata) {
  PixelBuffer buffer(like.type, box);
  const PixelView pixels = buffer.view();
  const bool has_mark = !std::isnan(like.nodata_mark);
  for_each_pixel(box.rect(), [&](Index x, Index y) {
    const auto place = static_cast<std::uint32_t>(x + 4099 * y + static_cast<Index>(largest));
    const auto draw = static_cast<double>(place * place * 0x9E3779B1U >> 22);
    auto value = static_cast<float>(static_cast<int>(largest * (1 - draw / 2048)));
    if (value == like.nodata_mark) value = value > 0 ? value - 1 : 1;
    // Near one corner only, so that wide windows of both signs still give some results.
    const bool missing = with_nodata && x + 3 * y < 8 && (x + y) % 3 == 0;
    if (like.type == PixelType::float32) {
      *pixels.at<float>(x, y, 0) = missing ? nodata_float32 : value;
    } else {
      *pixels.at<std::uint16_t>(x, y, 0) =
          static_cast<std::uint16_t>(missing && has_mark ? like.nodata_mark : value);
    }
  });
  return buffer;
}

// Pixels on a device, and the part of them that the reference needs.
struct Sample {
  Sample(Workspace& workspace, const Plane& like, const Rect& rect, const Rect& known_rect,
         double largest, bool with_nodata) {
    const PixelBuffer pixels = made_up_pixels(like, on_frames(rect, {0, 1}), largest, with_nodata);
    on_device = workspace.upload(pixels.view(), like.is_image);
    on_device.plane.range = {0, largest + 1, with_nodata};
    on_device.plane.nodata_mark = like.nodata_mark;
    known = exactly(pixels.view().crop(on_frames(known_rect, {0, 1})), like.nodata_mark);
  }

  Scratch on_device;
  Estimate known;
};

void demand(Workspace& workspace, const Plane& result, const Estimate& expected,
            std::string_view name) {
  const PixelBuffer found(result.type, result.box);
  workspace.download(result, found.view());
  if (const std::optional<Mismatch> wrong = find_mismatch(expected, found.view())) {
    throw DeviceError("{} gave a wrong known answer for {}: {} instead of {}; {}",
                      workspace.device().label, name, wrong->found, wrong->expected,
                      workspace.device().advice);
  }
}

}  // namespace

void check_step(Workspace& workspace, const Step& step, const std::string& identity,
                const Operands& like) {
  const Plane& input = like.input;
  const Extent block = step.needs(like.image, false).block;
  // Values that may overflow take the same passes as nodata.
  const bool with_nodata =
      input.range.nodata || (like.sides.empty() && step.bound(input.range).nodata);
  const std::string key = fmt::format("{} {} {} {} {}x{}", identity, static_cast<int>(input.type),
                                      input.is_image, with_nodata, block.width, block.height);
  workspace.once(key, [&] {
    // More than a vector's or a warp's width, and fewer pixels where each has a wide window.
    const Index taps = expand({{0, 1}, {0, 1}}, step.halo()).area();
    const Rect rect = whole(taps <= 400      ? Extent{133, 9}
                            : taps <= 70'000 ? Extent{19, 3}
                                             : Extent{4, 1});
    const double gain = step.bound({0, 1}).magnitude();
    const bool is_int32 = step.output_type() == PixelType::int32;
    const double largest = std::min(60'000.0, is_int32 ? std::floor(2.147e9 / gain) : 60'000);

    const Sample sample(workspace, input, step.footprint(rect, like.image),
                        expand(rect, step.halo()), largest, with_nodata);
    std::vector<Scratch> loans;
    std::vector<Plane> sides;
    std::vector<Estimate> known_sides;
    for (const Plane& side : like.sides) {
      const Sample made(workspace, side, rect, rect, sides.empty() ? 50'000 : 2000, false);
      loans.push_back(made.on_device);
      sides.push_back(made.on_device.plane);
      known_sides.push_back(made.known);
    }
    const Scratch result = workspace.borrow(step.output_type(), on_frames(rect, {0, 1}));
    step.apply(workspace, {sample.on_device.plane, sides, like.image}, result.plane);
    demand(workspace, result.plane, step.reference(sample.known, known_sides, rect),
           identity.substr(0, identity.find(' ')));
  });
}

void check_border_filling(Workspace& workspace, BorderMode mode) {
  workspace.once(fmt::format("border {}", static_cast<int>(mode)), [&] {
    constexpr Extent image{5, 3};
    const Border border{mode, 7};
    const Rect rect = expand(whole(image), {12, 35, 7, 4});
    const Sample sample(workspace, {}, rect, rect, 1000, false);
    fill_border(workspace, sample.on_device.plane, image, border);
    Estimate expected(rect);
    for_each_pixel(rect, [&](Index x, Index y) {
      const Index column = border_index(x, image.width, mode);
      const Index row = border_index(y, image.height, mode);
      const bool is_constant = mode == BorderMode::constant && (column != x || row != y);
      expected.value.at(x, y) = is_constant ? border.value : sample.known.value.at(column, row);
    });
    demand(workspace, sample.on_device.plane, expected, "the border");
  });
}

}  // namespace halotile
