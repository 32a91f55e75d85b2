// Fills the part of a plane that lies outside the image from the part inside.

// `mode` is a BorderMode other than wrap, which is gathered when the tile is read.
INLINE int source_of(int index, int begin, int end, int mode) {
  if (mode == 2 || (index >= begin && index < end)) return clamp(index, begin, end - 1);
  const int size = end - begin;
  const int period = mode == 0 ? 2 * size : max(2 * size - 2, 1);
  const int phase = ((index - begin) % period + period) % period;
  return begin + min(phase, period - phase - (mode == 0));
}

// `image` holds the image's left, right, top and bottom, from the plane's first pixel. A group
// takes `rows` rows.
kernel void fill_border(global float* plane, int4 at, int2 size, int4 image, int mode, float value,
                        int rows) {
  ENTER_FRAME(at);
  const int top = get_group_id(1) * rows;
  for (int y = top; y < min(top + rows, size.y); ++y) {
    const int row = source_of(y, image.z, image.w, mode);
    // A row of the image is filled only at its ends.
    const int2 kept =
        row == y ? (int2)(clamp(image.x, 0, size.x), clamp(image.y, 0, size.x)) : (int2)(0, 0);
    for (int i = get_local_id(0); i < size.x - (kept.y - kept.x); i += get_local_size(0)) {
      const int x = i < kept.x ? i : i + kept.y - kept.x;
      plane[offset_of(at, x, y)] =
          mode == 4 ? value : plane[offset_of(at, source_of(x, image.x, image.y, mode), row)];
    }
  }
}
