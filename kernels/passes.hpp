#pragma once

#include "engine/border.hpp"
#include "engine/opencl/workspace.hpp"

// The passes in which a pixel depends only on the pixels at its own place. Each fills all of
// `output` from inputs that hold at least its box.
namespace halotile {

// To float32, with all nodata as one NaN.
void convert(Workspace& workspace, const Plane& input, const Plane& output);

// To the nearest int32. Throws an Error that names a pixel beyond its range.
void round_to_int32(Workspace& workspace, const Plane& input, const Plane& output);

struct ValuesAndMask {
  Scratch values;  // 0 for nodata
  Scratch mask;    // 1 for nodata, else 0
};
ValuesAndMask split_off_nodata(Workspace& workspace, const Plane& input);

// Scales `sums` up for the weight that was `lost` to nodata, out of `total`. With a total of 0,
// `lost` counts taps, and any gives nodata. So does a pixel that is set in `mask`.
void rescale(Workspace& workspace, const Plane& sums, const Plane& lost, const Plane& mask,
             double total, const Plane& output);

enum class Combination {
  add,        // a + factor * b
  sharpen,    // a + factor * (a - b)
  magnitude,  // hypot(a, b)
};
void combine(Workspace& workspace, Combination how, double factor, const Plane& a, const Plane& b,
             const Plane& output);

// (input - dark) / (flat - dark). A flat or dark of one row serves every row.
ValueRange correct_flatfield(Workspace& workspace, const Plane& input, const Plane& flat,
                             const Plane* dark, const Plane& output);

// Fills what a float32 plane holds beyond the image. The mode must not be `wrap`.
void fill_border(Workspace& workspace, const Plane& plane, Extent image, const Border& border);

}  // namespace halotile
