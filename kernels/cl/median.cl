// Medians of SIZE x SIZE windows. NETWORK, which the host writes, is a list of LOW and HIGH over
// PIXEL(x, y) that ends in a RESULT for each of ROWS windows below each other.
//
// MASKED  1 if there may be nodata, and then ROWS is 1

#if GPU
#define LOW fmin
#define HIGH fmax
#else
// A CPU's own instructions, without fmin's care for NaN.
#define LOW(a, b) ((a) < (b) ? (a) : (b))
#define HIGH(a, b) ((a) > (b) ? (a) : (b))
#endif

// A CPU sorts twice as many 16-bit pixels at once as floats.
#define SORTS_SHORTS (!GPU && !MASKED && INPUT == UINT16_BUFFER)
#if SORTS_SHORTS
typedef ushort Ranked __attribute__((ext_vector_type(2 * LANES), aligned(2)));
#else
typedef vfloat Ranked;
#endif

// Nodata stands in as infinities, high and low by turns. That leaves element n/2 of the n valid
// pixels in the middle.
INLINE vfloat ranked(vfloat pixels, float mark, vfloat* stand_in) {
  const vint missing = is_nodata(pixels) | (pixels == mark);
  *stand_in = missing ? -*stand_in : *stand_in;
  return missing ? *stand_in : pixels;
}

// With `filling`, only nodata pixels change; without it, they stay. Devices differ on which of -0
// and 0 is lower, and `+ 0.0f` makes both 0.
kernel void median(Input in, int4 in_at, global float* restrict out, int4 out_at, int2 size,
                   float mark, int filling, float largest_plain, int watching,
                   global int* first_other) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  FOR_EACH_VECTOR(size, ROWS) {
#if SORTS_SHORTS
#define PIXEL(i, j) \
  *(global const Ranked*)(in + offset_of(in_at, x + i, min(y + j, size.y + SIZE - 2)))
#define RESULT(row, value)                                                          \
  if (y + row < size.y) {                                                           \
    store_float(out, out_at, x, y + row, size.x, CONVERT(float, value.lo));         \
    store_float(out, out_at, x + LANES, y + row, size.x, CONVERT(float, value.hi)); \
  }
    NETWORK
    x += LANES;
#elif MASKED
    vfloat result = settled(marked(load_input(in, in_at, x + SIZE / 2, y + SIZE / 2), mark));
    const vint changes = filling ? is_nodata(result) : !is_nodata(result);
    if (ANY(changes)) {
      vfloat stand_in = -INFINITY;
#define PIXEL(i, j) ranked(load_input(in, in_at, x + i, y + j), mark, &stand_in)
#define RESULT(row, value) result = changes ? settled(value + 0.0f) : result
      NETWORK
    }
    if (watching) report(first_other, !(fabs(result) <= largest_plain), size, x, y);
    store_float(out, out_at, x, y, size.x, result);
#else
#define PIXEL(i, j) load_input(in, in_at, x + i, min(y + j, size.y + SIZE - 2))
#define RESULT(row, value) \
  if (y + row < size.y) store_float(out, out_at, x, y + row, size.x, value + 0.0f)
    NETWORK
#endif
  }
}
