// Passes in which a pixel depends only on the pixels at its own place. KERNEL names the one to
// build, because a driver may spend a second on each.

#define COPY 1
#define ROUND 2
#define SPLIT 3
#define RESCALE 4
#define COMBINE 5
#define FLATFIELD 6

#if KERNEL == COPY

kernel void pointwise(Input in, int4 in_at, global float* restrict out, int4 out_at, int2 size,
                      float mark) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  FOR_EACH_VECTOR(size, 1) {
    store_float(out, out_at, x, y, size.x, settled(marked(load_input(in, in_at, x, y), mark)));
  }
}

#elif KERNEL == ROUND

kernel void pointwise(Input in, int4 in_at, global int* restrict out, int4 out_at, int2 size,
                      float mark, int watching, global int* first_overflow) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  FOR_EACH_VECTOR(size, 1) {
    const vfloat pixels = marked(load_input(in, in_at, x, y), mark);
    const vint fits = fabs(pixels) < 0x1p31f;
    if (watching) report(first_overflow, !fits & !is_nodata(pixels), size, x, y);
    const vint whole = CONVERT(int, rint(fits ? pixels : (vfloat)0.0f));
    store_int(out, out_at, x, y, size.x, fits ? whole : (vint)INT_MIN);
  }
}

#elif KERNEL == SPLIT

// `values` has 0 and `mask` has 1 where there is nodata. Both planes have one layout.
kernel void pointwise(Input in, int4 in_at, global float* restrict values, int4 out_at, int2 size,
                      float mark, global float* restrict mask) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  FOR_EACH_VECTOR(size, 1) {
    const vfloat pixels = load_input(in, in_at, x, y);
    const vint missing = is_nodata(pixels) | (pixels == mark);
    store_float(values, out_at, x, y, size.x, missing ? (vfloat)0.0f : pixels);
    store_float(mask, out_at, x, y, size.x, missing ? (vfloat)1.0f : (vfloat)0.0f);
  }
}

#elif KERNEL == RESCALE

// Makes up for the weight that fell on nodata. With a `total` of 0, `lost` counts taps instead, and
// one is too many.
kernel void pointwise(Input sums, int4 sums_at, global float* out, int4 out_at, int2 size,
                      global const float* lost, int4 lost_at, global const float* mask,
                      int4 mask_at, float total) {
  ENTER_FRAME(sums_at);
  ENTER_FRAME(out_at);
  ENTER_FRAME(lost_at);
  ENTER_FRAME(mask_at);
  FOR_EACH_VECTOR(size, 1) {
    vfloat result = load_input(sums, sums_at, x, y);
    const vfloat gone = load_float(lost, lost_at, x, y);
    vint missing = load_float(mask, mask_at, x, y) != 0.0f;
    if (total > 0.0f) {
      result *= total / (total - gone);
      missing |= total - gone < total * 0.001f;
    } else {
      missing |= gone > 0.5f;
    }
    store_float(out, out_at, x, y, size.x, missing ? (vfloat)NODATA : settled(result));
  }
}

#elif KERNEL == COMBINE

// Powers of two keep the squares within range and change no bit.
INLINE vfloat magnitude(vfloat a, vfloat b) {
  const vfloat size = fabs(a) + fabs(b);
  const vint large = size > 0x1p60f;
  const vint small = size < 0x1p-50f;
  const vfloat scale = large ? (vfloat)0x1p-70f : small ? (vfloat)0x1p90f : (vfloat)1.0f;
  const vfloat back = large ? (vfloat)0x1p70f : small ? (vfloat)0x1p-90f : (vfloat)1.0f;
  a *= scale;
  b *= scale;
  return sqrt(fma(a, a, b * b)) * back;
}

// `how` is a Combination.
kernel void pointwise(Input first, int4 first_at, global float* restrict out, int4 out_at,
                      int2 size, global const float* restrict second, int4 second_at, int how,
                      float factor) {
  ENTER_FRAME(first_at);
  ENTER_FRAME(out_at);
  ENTER_FRAME(second_at);
  FOR_EACH_VECTOR(size, 1) {
    const vfloat a = load_input(first, first_at, x, y);
    const vfloat b = load_float(second, second_at, x, y);
    const vfloat result = how == 2 ? magnitude(a, b) : fma((vfloat)factor, how == 1 ? a - b : b, a);
    store_float(out, out_at, x, y, size.x, settled(result));
  }
}

#elif KERNEL == FLATFIELD

// `bytes` is that of a pixel, or 0 for an image that is not given.
INLINE vfloat load_side(global const float* side, int4 at, int bytes, float mark, int x, int y) {
  if (bytes == 0) return 0.0f;
  if (bytes == 2) return marked(load_ushort((global const ushort*)side, at, x, y), mark);
  return load_float(side, at, x, y);
}

kernel void pointwise(Input in, int4 in_at, global float* restrict out, int4 out_at, int2 size,
                      float mark, global const float* flat, int4 flat_at, float flat_mark,
                      global const float* dark, int4 dark_at, float dark_mark, int2 bytes,
                      float largest_plain, int watching, global int* first_other) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  FOR_EACH_VECTOR(size, 1) {
    const vfloat pixels = marked(load_input(in, in_at, x, y), mark);
    const vfloat zero = load_side(dark, dark_at, bytes.y, dark_mark, x, y);
    const vfloat gain = load_side(flat, flat_at, bytes.x, flat_mark, x, y) - zero;
    const vint usable = (gain > 0.0f) & (gain < INFINITY);
    const vfloat result = usable ? settled((pixels - zero) / gain) : (vfloat)NODATA;
    if (watching) report(first_other, !(fabs(result) <= largest_plain), size, x, y);
    store_float(out, out_at, x, y, size.x, result);
  }
}

#endif
