#pragma once

#include <string>

#include "engine/filter.hpp"
#include "kernels/step.hpp"

namespace halotile {

struct Link {
  std::shared_ptr<const Step> step;
  std::string identity;  // for its known answers
};

// A chain on inputs of one size and type. Between steps it fills the border again, so that each
// sees what it would see in a run of its own.
class ChainFilter final : public Filter {
 public:
  ChainFilter(std::vector<Link> links, const Border& border, const SourceLayout& input,
              const ImageOpener& open_in_input);

  const FilterTraits& traits() const override { return traits_; }
  std::vector<Rect> footprint(const Rect& output) const override;
  ValueRange apply(Workspace& workspace, std::span<const Plane> inputs,
                   const Plane& output) const override;

  bool may_give_nodata() const { return may_give_nodata_; }

  // What `output` of one frame should be. An FFT's accuracy is stated by its whole block, which
  // takes far longer; without `whole_blocks` it is held to the stricter bound of its windows.
  Estimate reference(Source& input, const Rect& output, Index frame, bool whole_blocks) const;

 private:
  // The rectangles of one step for one tile.
  struct Leg {
    Rect reads;
    Rect gives;  // within the image, except under `wrap`
  };

  std::vector<Leg> legs(const Rect& output, bool whole_blocks) const;
  std::vector<Rect> side_rects(const std::vector<Leg>& legs) const;
  template <typename T>
  std::span<const T> sides_of(std::size_t link, const std::vector<T>& all) const;
  Scratch run(Workspace& workspace, const Link& link, const Operands& operands, const Rect& gives,
              const Rect& next_reads) const;
  Estimate with_border(const Estimate& estimate, const Rect& rect) const;

  std::vector<Link> links_;
  SourceLayout input_;
  FilterTraits traits_;
  std::vector<std::size_t> first_side_;  // of each link in the traits' list, and then its length
  bool may_give_nodata_ = false;
};

}  // namespace halotile
