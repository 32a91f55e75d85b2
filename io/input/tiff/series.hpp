#pragma once

#include "io/input/stored_image.hpp"
#include "io/input/tiff/pages.hpp"

namespace halotile {

// Pages that together make one image or stack.
struct TiffSeries {
  std::vector<Axis> outer_axes;  // none of length 1
  // In the order of the frames. If there is one page for several frames, they lie end to end.
  std::vector<TiffPage> pages;
  std::optional<Index> ome_image;
  // Finds the pages, where that means opening other files. Until then `pages` is empty.
  std::function<std::vector<TiffPage>()> find_pages;
  PageKind kind;
  bool is_described = false;  // by the first page's description, which is then no free text

  Index frames() const;
  // Adds an axis inside the others, unless its length is 1.
  void add_axis(Index size, std::string name = {});
};

// The series of a file, from its ImageJ, OME or tifffile description, or else by kinds of page.
std::vector<TiffSeries> find_series(std::vector<TiffPage> pages, std::vector<std::string>& notes);

// The numbers of the series that are no previews or overviews of another.
std::vector<Index> full_size_series(const std::vector<TiffSeries>& all);

// Sets the image's storage, layout and codec, and its type's byte order.
void store_series(TiffSeries series, StoredImage& image);

}  // namespace halotile
