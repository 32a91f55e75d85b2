#pragma once

#include "engine/source.hpp"

namespace halotile {

// A stack whose frames are all the same uint16 pixels, which must outlive it.
class RepeatedSource final : public Source {
 public:
  RepeatedSource(const PixelView& frame, Index frames)
      : frame_(frame),
        layout_{.shape = {frame.box.x.size(), frame.box.y.size(), frames}, .short_integers = true} {
  }

  const SourceLayout& layout() const override { return layout_; }
  void read(const PixelView& pixels) override {
    for (Index frame = pixels.box.frames.begin; frame < pixels.box.frames.end; ++frame) {
      copy_pixels(frame_.shifted(0, 0, frame), pixels);
    }
  }

 private:
  PixelView frame_;
  SourceLayout layout_;
};

}  // namespace halotile
