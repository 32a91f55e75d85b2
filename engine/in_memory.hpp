#pragma once

#include "engine/sink.hpp"
#include "engine/source.hpp"

namespace halotile {

// uint16 or float32 pixels whose box starts at 0,0,0. Their memory must outlive the source.
class MemorySource final : public Source {
 public:
  explicit MemorySource(const PixelView& pixels, std::optional<std::uint16_t> nodata = std::nullopt)
      : pixels_(pixels),
        layout_{.shape = pixels.box.shape(),
                .type = pixels.type,
                .nodata = nodata,
                .may_hold_nodata = nodata || pixels.type == PixelType::float32,
                .short_integers = pixels.type == PixelType::uint16} {}

  const SourceLayout& layout() const override { return layout_; }
  void read(const PixelView& pixels) override { copy_pixels(pixels_, pixels); }

 private:
  PixelView pixels_;
  SourceLayout layout_;
};

// Puts results into pixels whose box starts at 0,0,0. Their memory must outlive the sink.
class MemorySink final : public Sink {
 public:
  explicit MemorySink(const PixelView& pixels) : pixels_(pixels) {}

  void write(const PixelView& pixels) override { copy_pixels(pixels, pixels_); }
  std::optional<PixelView> memory_for(const Box& box) override { return pixels_.crop(box); }

 private:
  PixelView pixels_;
};

}  // namespace halotile
