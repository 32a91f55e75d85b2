// Fills a piece of a plane that lies outside the image from the part inside.

// `mode` is a BorderMode other than wrap, which is gathered when the tile is read.
INLINE int source_of(int index, int begin, int end, int mode) {
  if (mode == 2 || (index >= begin && index < end)) return clamp(index, begin, end - 1);
  const int size = end - begin;
  const int period = mode == 0 ? 2 * size : max(2 * size - 2, 1);
  const int phase = ((index - begin) % period + period) % period;
  return begin + min(phase, period - phase - (mode == 0));
}

// `at` is the piece's. `image` holds the image's left, right, top and bottom from there.
kernel void fill_border(global float* plane, int4 at, int2 size, int4 image, int mode,
                        float value) {
  ENTER_FRAME(at);
  FOR_EACH_VECTOR(size, 1) {
    const int row = source_of(y, image.z, image.w, mode);
    for (int column = x; column < min(x + LANES * LANE_STEP, size.x); column += LANE_STEP) {
      plane[offset_of(at, column, y)] =
          mode == 4 ? value : plane[offset_of(at, source_of(column, image.x, image.y, mode), row)];
    }
  }
}
