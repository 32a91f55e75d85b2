#include "kernels/chain_filter.hpp"

#include "kernels/known_answer.hpp"
#include "kernels/launch.hpp"
#include "kernels/passes.hpp"
#include "kernels/steps/steps.hpp"

namespace halotile {
namespace {

ValueRange with_constant(ValueRange range, const Border& border) {
  if (border.mode != BorderMode::constant) return range;
  return {std::min(range.low, border.value), std::max(range.high, border.value), range.nodata};
}

ValueRange checked_apply(Workspace& workspace, const Link& link, const Operands& operands,
                         const Plane& output) {
  check_step(workspace, *link.step, link.identity, operands);
  return link.step->apply(workspace, operands, output);
}

Estimate read_exactly(Source& source, const Border& border, const Box& box) {
  const PixelBuffer pixels(source.layout().type, box);
  read_with_border(source, border, pixels.view());
  return exactly(pixels.view(), source.layout().nodata_mark());
}

}  // namespace

ChainFilter::ChainFilter(std::vector<Link> links, const Border& border, const SourceLayout& input,
                         const ImageOpener& open_in_input)
    : links_(std::move(links)), input_(input) {
  // Floats may be anything, and that includes nodata.
  ValueRange range{-65535, 65535, input.may_hold_nodata};
  if (!input.short_integers) range = {-0x1p64, 0x1p64, input.may_hold_nodata};
  Needs needs;
  bool halo_after_fft = false;
  for (const Link& link : links_) {
    first_side_.push_back(traits_.side_inputs.size());
    std::ranges::copy(link.step->side_inputs(input, open_in_input),
                      std::back_inserter(traits_.side_inputs));
    halo_after_fft |= needs.uses_fft() && link.step->halo() != Halo{};
    range = link.step->bound(with_constant(range, border));
    needs = in_turn(needs, link.step->needs(input.shape.extent(), range.nodata));
  }
  first_side_.push_back(traits_.side_inputs.size());
  may_give_nodata_ = range.nodata;

  traits_.border = border;
  traits_.output = links_.back().step->output_type();
  traits_.block = needs.block;
  // The halo costs a row of blocks above and below each tile, so a tile should have several.
  if (halo_after_fft) traits_.block.height *= std::clamp<Index>(1024 / needs.block.height, 1, 4);
  const Index between_steps = std::ssize(links_) - (can_carry(input, border) ? 1 : 0);
  traits_.scratch_planes = needs.scratch_planes + std::min<Index>(between_steps, 2);
  traits_.scratch_bytes = needs.scratch_bytes;
  traits_.shared_bytes = needs.shared_bytes;
}

std::vector<ChainFilter::Leg> ChainFilter::legs(const Rect& output, bool whole_blocks) const {
  const Extent image = input_.shape.extent();
  const BorderMode mode = traits_.border.mode;
  std::vector<Leg> all(links_.size());
  Rect gives = output;
  for (std::size_t i = links_.size(); i-- > 0;) {
    const Step& step = *links_[i].step;
    const Rect reads = whole_blocks ? step.footprint(gives, image) : expand(gives, step.halo());
    all[i] = {reads, gives};
    // A wrapped image is periodic, and so is each result: steps simply run past its edge.
    gives = mode == BorderMode::wrap ? reads
                                     : Rect{border_sources(reads.x, image.width, mode),
                                            border_sources(reads.y, image.height, mode)};
  }
  return all;
}

std::vector<Rect> ChainFilter::side_rects(const std::vector<Leg>& legs) const {
  std::vector<Rect> rects;
  for (std::size_t i = 0; i < links_.size(); ++i) {
    for (const std::shared_ptr<Source>& side : sides_of(i, traits_.side_inputs)) {
      const bool one_row = side->layout().shape.height == 1;
      rects.push_back({legs[i].gives.x, one_row ? Interval{0, 1} : legs[i].gives.y});
    }
  }
  return rects;
}

template <typename T>
std::span<const T> ChainFilter::sides_of(std::size_t link, const std::vector<T>& all) const {
  return std::span(all).subspan(first_side_[link], first_side_[link + 1] - first_side_[link]);
}

std::vector<Rect> ChainFilter::footprint(const Rect& output) const {
  const std::vector<Leg> all = legs(output, true);
  std::vector<Rect> rects = side_rects(all);
  rects.insert(rects.begin(), all.front().reads);
  return rects;
}

// Runs a step into a plane that also holds what the next one reads beyond the image.
Scratch ChainFilter::run(Workspace& workspace, const Link& link, const Operands& operands,
                         const Rect& gives, const Rect& next_reads) const {
  const Box box = on_frames(hull(gives, next_reads), operands.input.box.frames);
  Scratch result = workspace.borrow(PixelType::float32, box, gives.x.begin);
  result.plane.range = checked_apply(workspace, link, operands, result.plane.crop(gives));
  if (box.rect() != gives) {
    check_border_filling(workspace, traits_.border.mode);
    fill_border(workspace, result.plane, operands.image, traits_.border);
    result.plane.range = with_constant(result.plane.range, traits_.border);
  }
  return result;
}

ValueRange ChainFilter::apply(Workspace& workspace, std::span<const Plane> inputs,
                              const Plane& output) const {
  const Extent image = input_.shape.extent();
  const std::vector<Leg> all = legs(output.box.rect(), true);
  std::vector<Plane> sides(inputs.begin() + 1, inputs.end());
  for (std::size_t i = 0; i < sides.size(); ++i) {
    sides[i].nodata_mark = traits_.side_inputs[i]->layout().nodata_mark();
  }
  Scratch current{inputs.front()};
  current.plane.nodata_mark = input_.nodata_mark();

  // A CPU reads images slowly, so only once. A constant that uint16 lacks goes in after conversion.
  const Rect& reads = all.front().reads;
  const bool lacks_constant = !can_carry(input_, traits_.border) && !whole(image).contains(reads);
  if (lacks_constant || (current.plane.is_image && !is_gpu(workspace))) {
    current = run(workspace, {conversion_step(), "copy"}, {current.plane, {}, image},
                  lacks_constant ? intersect(reads, whole(image)) : reads, reads);
  }
  const std::size_t last = links_.size() - 1;
  for (std::size_t i = 0; i < last; ++i) {
    current = run(workspace, links_[i], {current.plane, sides_of(i, sides), image}, all[i].gives,
                  all[i + 1].reads);
  }
  return checked_apply(workspace, links_[last], {current.plane, sides_of(last, sides), image},
                       output);
}

Estimate ChainFilter::with_border(const Estimate& estimate, const Rect& rect) const {
  const Border& border = traits_.border;
  if (border.mode == BorderMode::wrap) return estimate;
  Estimate result(rect);
  for_each_pixel(rect, [&](Index x, Index y) {
    const Index column = border_index(x, input_.shape.width, border.mode);
    const Index row = border_index(y, input_.shape.height, border.mode);
    const bool is_constant = border.mode == BorderMode::constant && (column != x || row != y);
    result.value.at(x, y) =
        is_constant ? static_cast<float>(border.value) : estimate.value.at(column, row);
    result.error.at(x, y) = is_constant ? 0 : estimate.error.at(column, row);
  });
  return result;
}

Estimate ChainFilter::reference(Source& input, const Rect& output, Index frame,
                                bool whole_blocks) const {
  const std::vector<Leg> all = legs(output, whole_blocks);
  std::vector<Estimate> sides;
  for (const Rect& rect : side_rects(all)) {
    sides.push_back(
        read_exactly(*traits_.side_inputs[sides.size()], traits_.border, on_frames(rect, {0, 1})));
  }
  const Rect& reads = all.front().reads;
  Estimate current = read_exactly(input, traits_.border, on_frames(reads, {frame, frame + 1}));
  for (std::size_t i = 0; i < links_.size(); ++i) {
    // What was read has its border, unless that is a constant which its type lacks.
    if (i > 0 || traits_.border.mode == BorderMode::constant)
      current = with_border(current, all[i].reads);
    current = links_[i].step->reference(current, sides_of(i, sides), all[i].gives);
  }
  return current;
}

}  // namespace halotile
