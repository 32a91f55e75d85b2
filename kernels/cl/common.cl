// The head of every program: vectors of pixels, and how they are loaded and stored.
//
// GPU    1 for many work items that share local memory, 0 for groups of one item
// LANES  pixels in a vector
// INPUT  FLOAT_BUFFER, UINT16_BUFFER or UINT16_IMAGE
//
// A plane is its memory and an int4 `at`: first column, first row, row pitch, rows per frame.

#pragma OPENCL FP_CONTRACT OFF

#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("unroll")
#define PASTE(a, b) a##b
#define JOIN(a, b) PASTE(a, b)

#define FLOAT_BUFFER 1
#define UINT16_BUFFER 2
#define UINT16_IMAGE 3

#define NODATA as_float(0x7FC00000)

#if LANES == 1
#define VECTOR(type) type
#define ANY(condition) (condition)
#else
#define VECTOR(type) JOIN(type, LANES)
#define ANY(condition) any(condition)
#endif
#define LANE(type, vector, lane) (((type*)&(vector))[lane])

typedef VECTOR(float) vfloat;
typedef VECTOR(int) vint;
typedef VECTOR(long) vlong;
typedef VECTOR(ushort) vushort;

#if GPU

// A work item's lanes lie 32 pixels apart, so that neighbouring items touch neighbouring pixels.
#define LANE_STEP 32
#define CONVERT(type, vector) JOIN(convert_, VECTOR(type))(vector)

// Runs a statement with `x` and `y` set, for each vector on every `rows`th row.
#define FOR_EACH_VECTOR(size, rows)                                                           \
  for (int x = get_group_id(0) * 32 * LANES + get_local_id(0), y = get_global_id(1) * (rows); \
       x < (size).x && y < (size).y; y = (size).y)

#else

#define LANE_STEP 1
// PoCL's vloadn and convert_ functions take nearly twice as long as these.
#define CONVERT(type, vector) __builtin_convertvector(vector, VECTOR(type))
typedef vfloat __attribute__((aligned(4))) unaligned_float;
typedef vint __attribute__((aligned(4))) unaligned_int;
typedef vushort __attribute__((aligned(2))) unaligned_ushort;

#define FOR_EACH_VECTOR(size, rows)                                                   \
  for (int y = get_group_id(1) * 16, end = min(y + 16, (size).y); y < end; y += rows) \
    for (int x = 0; x < (size).x; x += LANES)

#endif

INLINE int4 on_frame(int4 at, int frame) {
  at.y += frame * at.w;
  return at;
}
#define ENTER_FRAME(at) at = on_frame(at, get_group_id(2))

INLINE int offset_of(int4 at, int x, int y) { return (at.y + y) * at.z + at.x + x; }

// The column of each lane.
INLINE vint lane_columns(int x) {
  vint columns;
  UNROLLED for (int lane = 0; lane < LANES; ++lane) LANE(int, columns, lane) = x + lane * LANE_STEP;
  return columns;
}

// Loads may run up to 512 bytes past a plane's last pixel. Stores keep within `width`.
#if GPU
#define DEFINE_LOAD(type)                                                   \
  INLINE vfloat load_##type(global const type* in, int4 at, int x, int y) { \
    in += offset_of(at, x, y);                                              \
    vfloat pixels;                                                          \
    UNROLLED for (int lane = 0; lane < LANES; ++lane) {                     \
      LANE(float, pixels, lane) = in[lane * LANE_STEP];                     \
    }                                                                       \
    return pixels;                                                          \
  }
#define STORE_WHOLE(type) false
#define STORE_LANES UNROLLED
#else
#define DEFINE_LOAD(type)                                                               \
  INLINE vfloat load_##type(global const type* in, int4 at, int x, int y) {             \
    return CONVERT(float, *(global const unaligned_##type*)(in + offset_of(at, x, y))); \
  }
#define STORE_WHOLE(type) \
  x >= 0 && x + LANES <= width && (*(global unaligned_##type*)out = pixels, true)
#define STORE_LANES _Pragma("nounroll")
#endif

#define DEFINE_STORE(type)                                                                       \
  INLINE void store_##type(global type* out, int4 at, int x, int y, int width, v##type pixels) { \
    out += offset_of(at, x, y);                                                                  \
    if (STORE_WHOLE(type)) return;                                                               \
    const v##type lanes = pixels;                                                                \
    STORE_LANES for (int lane = 0; lane < LANES; ++lane) {                                       \
      const int column = x + lane * LANE_STEP;                                                   \
      if (column >= 0 && column < width) out[lane * LANE_STEP] = LANE(type, lanes, lane);        \
    }                                                                                            \
  }

DEFINE_LOAD(float)
DEFINE_LOAD(ushort)
DEFINE_STORE(float)
DEFINE_STORE(int)

#if INPUT == UINT16_IMAGE
#define Input read_only image2d_t
constant sampler_t nearest_pixel =
    CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;
INLINE vfloat load_input(Input in, int4 at, int x, int y) {
  vfloat pixels;
  UNROLLED for (int lane = 0; lane < LANES; ++lane) {
    const int2 position = (int2)(at.x + x + lane * LANE_STEP, at.y + y);
    LANE(float, pixels, lane) = read_imageui(in, nearest_pixel, position).x;
  }
  return pixels;
}
#elif INPUT == UINT16_BUFFER
#define Input global const ushort* restrict
#define load_input load_ushort
#else
#define Input global const float* restrict
#define load_input load_float
#endif

INLINE vint is_nodata(vfloat pixels) { return !(fabs(pixels) < INFINITY); }

// Turns infinities and all NaNs into the one NaN that outputs hold.
INLINE vfloat settled(vfloat pixels) { return is_nodata(pixels) ? (vfloat)NODATA : pixels; }

// `mark` is the value that means nodata in 16-bit pixels, or NaN.
INLINE vfloat marked(vfloat pixels, float mark) { return pixels == mark ? (vfloat)NODATA : pixels; }

// Tells the host the first pixel of the tile at which `condition` holds.
INLINE void report(global int* first, vint condition, int2 size, int x, int y) {
  if (!ANY(condition & (lane_columns(x) < size.x))) return;
  int lane = 0;
  while (!LANE(int, condition, lane)) ++lane;
  atomic_min(first, ((int)get_group_id(2) * size.y + y) * size.x + x + lane * LANE_STEP);
}

#if GPU
// Four neighbouring pixels of one work item, in one store where their address allows it.
#define DEFINE_STORE_QUAD(type)                                                                    \
  INLINE void store_##type##4(global type * out, int4 at, int x, int y, int width, type##4 quad) { \
    const int offset = offset_of(at, x, y);                                                        \
    if (x + 4 <= width && offset % 4 == 0) {                                                       \
      *(global type##4 *)(out + offset) = quad;                                                    \
    } else {                                                                                       \
      UNROLLED for (int i = 0; i < 4; ++i) {                                                       \
        if (x + i < width) out[offset + i] = LANE(type, quad, i);                                  \
      }                                                                                            \
    }                                                                                              \
  }
DEFINE_STORE_QUAD(float)
DEFINE_STORE_QUAD(int)
#else
// A CPU keeps 4 rows of 3 vectors in registers, and uses each loaded row for all that it reaches.
// This calls `ADD(input row, first output row, end of output rows)` for a window of 3 rows or more.
#define SWEEP_ROWS(ADD, height)                            \
  ADD(0, 0, 1);                                            \
  ADD(1, 0, 2);                                            \
  ADD(2, 0, 3);                                            \
  for (int row = 3; row < (height); ++row) ADD(row, 0, 4); \
  ADD((height), 1, 4);                                     \
  ADD((height) + 1, 2, 4);                                 \
  ADD((height) + 2, 3, 4)
#define FOR_BLOCK(first, end) \
  UNROLLED for (int r = (first); r < (end); ++r) UNROLLED for (int v = 0; v < 3; ++v)
#endif
