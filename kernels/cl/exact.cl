// Correlation in 64-bit integers, for kernels of any size and pixels with nodata.

// `sum * total / valid` to the nearest integer, ties to even. No product leaves 63 bits.
INLINE long rescaled(long sum, long total, long valid) {
  const long size = sum < 0 ? -sum : sum;
  const long rest = size % valid * total;
  const long below = size / valid * total + rest / valid;
  const long twice = 2 * (rest % valid);
  const long nearest = below + (twice > valid || (twice == valid && below % 2 == 1));
  return sum < 0 ? -nearest : nearest;
}

// `taps` holds the kernel's width and height and its centre. `total` is the sum of the weights, or
// 0 if one is negative.
kernel void exact(Input in, int4 in_at, global int* restrict out, int4 out_at, int2 size,
                  float mark, global const int* weights, int4 taps, int total, int watching,
                  global int* first_overflow) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  FOR_EACH_VECTOR(size, 1) {
    vlong sums = 0;
    vint lost = 0;
    for (int j = 0; j < taps.y; ++j) {
      for (int i = 0; i < taps.x; ++i) {
        const int weight = weights[j * taps.x + i];
        if (weight == 0) continue;
        const vfloat pixels = load_input(in, in_at, x + i, y + j);
        const vint missing = is_nodata(pixels) | (pixels == mark);
        sums += CONVERT(long, CONVERT(int, missing ? (vfloat)0.0f : pixels)) * weight;
        lost += missing ? (vint)(weight < 0 ? -weight : weight) : (vint)0;
      }
    }
    const vint missing = is_nodata(marked(load_input(in, in_at, x + taps.z, y + taps.w), mark)) |
                         (total > 0 ? total - lost <= (total - 1) / 1000 : lost > 0);
    const vint partial = !missing & (lost > 0);
    if (ANY(partial)) {
      vlong lanes = sums;
      for (int lane = 0; lane < LANES; ++lane) {
        if (!LANE(int, partial, lane)) continue;
        LANE(long, lanes, lane) =
            rescaled(LANE(long, lanes, lane), total, total - LANE(int, lost, lane));
      }
      sums = lanes;
    }
    if (watching) {
      const vint outside = CONVERT(int, (sums > INT_MAX) | (sums < -INT_MAX));
      report(first_overflow, outside & !missing, size, x, y);
    }
    store_int(out, out_at, x, y, size.x, missing ? (vint)INT_MIN : CONVERT(int, sums));
  }
}
