// Correlation by FFT. Two neighbouring blocks of the image are the real and imaginary part of one
// transform, which the real kernel keeps apart. Three passes take a batch of such pairs through
// `work`: along the rows; down the columns, times the kernel's spectrum and back; back along the
// rows. Spectra stay in the scrambled order that in-place transforms leave, so nothing is sorted.
//
// A CPU transforms one line in each vector lane. A GPU's group holds POINTS points, as several
// lines end to end, in local memory. The arithmetic is the same.

#if GPU

#define THREADS (POINTS / 16)
#define GROUP __attribute__((reqd_work_group_size(THREADS, 1, 1)))
#define ROWS_PER_GROUP (POINTS / SIZE_X)
#define COLUMNS_PER_GROUP (POINTS / SIZE_Y)
#define POINTS_OF(line) POINTS
#define FOR_EACH(i, count)                                                     \
  UNROLLED for (int round = 0, i = get_local_id(0); round < (count) / THREADS; \
                ++round, i += THREADS)
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)
#define EACH_STEP UNROLLED
#define DECLARE_POINTS(name) local float2 name[POINTS]
typedef float2 Point;
#define Points local Point*

// A line is its length, and a number that shifts its banks against those of the next line.
#define ROW_LINE (int2)(SIZE_X, COLUMNS_PER_GROUP)
#define COLUMN_LINE (int2)(SIZE_Y, COLUMNS_PER_GROUP < 16 ? 16 / COLUMNS_PER_GROUP : 1)

// Spreads the points that neighbouring items touch over all banks, at every stride. Since it is
// linear in the bits of `i`, the part that is known when compiling costs one instruction.
INLINE uint place(uint i, int2 line) { return i ^ (((i >> 3) ^ (i / line.x * line.y)) & 15); }
#define POINT(points, first, offset, line) (points)[place(first, line) ^ place(offset, line)]
#define REAL(point) (point).x
#define IMAGINARY(point) (point).y
#define MAKE_POINT(re, im) (Point)(re, im)

#else

#define GROUP
#define SIZE_X fft.x
#define SIZE_Y fft.y
#define ROWS_PER_GROUP LANES
#define POINTS_OF(line) (line).x
#define FOR_EACH(i, count) _Pragma("nounroll") for (int i = 0; i < (count); ++i)
#define SYNCHRONIZE()
#define EACH_STEP _Pragma("nounroll")
#define DECLARE_POINTS(name) Point name[LARGEST_SIZE]
typedef struct {
  vfloat re, im;
} Point;
#define Points Point*

#define ROW_LINE (int2)(SIZE_X, 0)
#define COLUMN_LINE (int2)(SIZE_Y, 0)
#define POINT(points, first, offset, line) (points)[(first) + (offset)]
#define REAL(point) (point).re
#define IMAGINARY(point) (point).im
#define MAKE_POINT(re, im) ((Point){re, im})

#endif

// Transforms of 2, 4 and 8 points in registers. With `re` and `im` swapped they are the inverses.

INLINE void butterfly(vfloat* re, vfloat* im, const int a, const int b) {
  const vfloat x = re[a] - re[b];
  const vfloat y = im[a] - im[b];
  re[a] += re[b];
  im[a] += im[b];
  re[b] = x;
  im[b] = y;
}

INLINE void set(vfloat* re, vfloat* im, const int i, vfloat x, vfloat y) {
  re[i] = x;
  im[i] = y;
}

INLINE void transform4(vfloat* re, vfloat* im) {
  butterfly(re, im, 0, 2);
  butterfly(re, im, 1, 3);
  set(re, im, 3, im[3], -re[3]);
  butterfly(re, im, 0, 1);
  butterfly(re, im, 2, 3);
  const vfloat x = re[1];
  const vfloat y = im[1];
  set(re, im, 1, re[2], im[2]);
  set(re, im, 2, x, y);
}

INLINE void transform(vfloat* re, vfloat* im, const int radix) {
  if (radix == 2) butterfly(re, im, 0, 1);
  if (radix == 4) transform4(re, im);
  if (radix != 8) return;
  UNROLLED for (int k = 0; k < 4; ++k) butterfly(re, im, k, k + 4);
  set(re, im, 5, (re[5] + im[5]) * M_SQRT1_2_F, (im[5] - re[5]) * M_SQRT1_2_F);
  set(re, im, 6, im[6], -re[6]);
  set(re, im, 7, (im[7] - re[7]) * M_SQRT1_2_F, (re[7] + im[7]) * -M_SQRT1_2_F);
  transform4(re, im);
  transform4(re + 4, im + 4);
  vfloat x[8];
  vfloat y[8];
  UNROLLED for (int k = 0; k < 8; ++k) set(x, y, k, re[k], im[k]);
  UNROLLED for (int k = 0; k < 8; ++k) set(re, im, k, x[k / 2 + k % 2 * 4], y[k / 2 + k % 2 * 4]);
}

INLINE void multiply(vfloat* re, vfloat* im, const int k, vfloat x, vfloat y) {
  set(re, im, k, fma(re[k], x, -(im[k] * y)), fma(re[k], y, im[k] * x));
}

INLINE void get(Points points, int2 line, int first, int stride, const int radix, vfloat* re,
                vfloat* im) {
  UNROLLED for (int k = 0; k < radix; ++k) {
    const Point point = POINT(points, first, k * stride, line);
    set(re, im, k, REAL(point), IMAGINARY(point));
  }
}

INLINE void put(Points points, int2 line, int first, int stride, const int radix, const vfloat* re,
                const vfloat* im) {
  UNROLLED for (int k = 0; k < radix; ++k) {
    POINT(points, first, k * stride, line) = MAKE_POINT(re[k], im[k]);
  }
}

// Splits each run of `span` points into `radix` runs, or joins them again. The factors for a span
// start at that index of `twiddles`.
INLINE void split(Points points, int2 line, global const float2* restrict twiddles, int span,
                  const int radix, const bool inverse) {
  const int stride = span / radix;
  FOR_EACH(i, POINTS_OF(line) / radix) {
    const int j = i & (stride - 1);
    const int first = (i - j) * radix + j;
    vfloat re[8];
    vfloat im[8];
    get(points, line, first, stride, radix, re, im);
    if (!inverse) transform(re, im, radix);
    UNROLLED for (int k = 1; k < radix; ++k) {
      const float2 twiddle = twiddles[span + k * stride + j];
      multiply(inverse ? im : re, inverse ? re : im, k, (vfloat)twiddle.x, (vfloat)twiddle.y);
    }
    if (inverse) transform(im, re, radix);
    put(points, line, first, stride, radix, re, im);
  }
  SYNCHRONIZE();
}

INLINE int largest_power_of_8(int size) { return size >= 512 ? 512 : size >= 64 ? 64 : 8; }

INLINE void split_to_power_of_8(Points points, int2 line, global const float2* restrict twiddles,
                                const bool inverse) {
  const int radix = line.x / largest_power_of_8(line.x);
  if (radix == 2) split(points, line, twiddles, line.x, 2, inverse);
  if (radix == 4) split(points, line, twiddles, line.x, 4, inverse);
}

// All of a transform but its runs of 8 points, which need no factors.
INLINE void split_to_eights(Points points, int2 line, global const float2* restrict twiddles) {
  split_to_power_of_8(points, line, twiddles, false);
  EACH_STEP for (int span = largest_power_of_8(line.x); span > 8; span /= 8) {
    split(points, line, twiddles, span, 8, false);
  }
}

INLINE void join_eights(Points points, int2 line, global const float2* restrict twiddles) {
  EACH_STEP for (int span = 64; span <= line.x; span *= 8) {
    split(points, line, twiddles, span, 8, true);
  }
  split_to_power_of_8(points, line, twiddles, true);
}

INLINE void transform_eights(Points points, int2 line, const bool inverse) {
  FOR_EACH(i, POINTS_OF(line) / 8) {
    vfloat re[8];
    vfloat im[8];
    get(points, line, 8 * i, 1, 8, re, im);
    transform(inverse ? im : re, inverse ? re : im, 8);
    put(points, line, 8 * i, 1, 8, re, im);
  }
  SYNCHRONIZE();
}

// `grid` holds the width and height of a block's results, and the pairs across and down a frame.
// Gives the x, y and frame of this group's first row.
INLINE int4 locate(int4 grid, int first_pair, int first_row) {
  const int pair = first_pair + get_group_id(2);
  return (int4)(pair % grid.z * 2 * grid.x, pair / grid.z % grid.w * grid.y + first_row,
                pair / grid.z / grid.w, 0);
}

// In `work`, the columns of one group lie together, row by row. These move a group's rows between
// there and `points`.
#if GPU

#define PAIR_POINTS (SIZE_X * SIZE_Y)

INLINE void exchange_rows(Points points, global Point* work, int2 fft, int top,
                          const bool to_work) {
  FOR_EACH(i, POINTS) {
    const int column = i % COLUMNS_PER_GROUP;
    const int row = i / COLUMNS_PER_GROUP % ROWS_PER_GROUP;
    const int strip = i / (COLUMNS_PER_GROUP * ROWS_PER_GROUP);
    global Point* far = work + strip * POINTS + (top + row) * COLUMNS_PER_GROUP + column;
    Points near = &POINT(points, row * SIZE_X + strip * COLUMNS_PER_GROUP + column, 0, ROW_LINE);
    if (to_work) {
      *far = *near;
    } else {
      *near = *far;
    }
  }
}

#define COLUMN_POINT(points, i) \
  POINT(points, i % COLUMNS_PER_GROUP * SIZE_Y + i / COLUMNS_PER_GROUP, 0, COLUMN_LINE)

#else

#define PAIR_POINTS (SIZE_X * SIZE_Y / LANES)

INLINE void transpose(vfloat* square) {
  UNROLLED for (int round = 1; round < LANES; round *= 2) {
    vfloat old[LANES];
    UNROLLED for (int i = 0; i < LANES; ++i) old[i] = square[i];
    UNROLLED for (int i = 0; i < LANES / 2; ++i) {
      square[i] = (vfloat)(old[2 * i].even, old[2 * i + 1].even);
      square[i + LANES / 2] = (vfloat)(old[2 * i].odd, old[2 * i + 1].odd);
    }
  }
}

// Calls a statement for each `part`, real or imaginary, of each square of LANES columns from `x`.
#define FOR_EACH_SQUARE(width) \
  for (int x = 0; x < (width); x += LANES) _Pragma("nounroll") for (int part = 0; part < 2; ++part)

INLINE void exchange_rows(Points points, global Point* work, int2 fft, int top,
                          const bool to_work) {
  FOR_EACH_SQUARE(SIZE_X) {
    global vfloat* far = (global vfloat*)(work + x / LANES * SIZE_Y + top) + part;
    vfloat* near = (vfloat*)(points + x) + part;
    vfloat square[LANES];
    UNROLLED for (int i = 0; i < LANES; ++i) square[i] = to_work ? near[2 * i] : far[2 * i];
    transpose(square);
    UNROLLED for (int i = 0; i < LANES; ++i) {
      if (to_work) {
        far[2 * i] = square[i];
      } else {
        near[2 * i] = square[i];
      }
    }
  }
}

#define COLUMN_POINT(points, i) (points)[i]

#endif

// `filled` holds the columns that the first and the second block take from the input, and the rows.
// The rest is zero.
kernel GROUP void rows_forward(Input in, int4 in_at, global Point* restrict work, int2 fft,
                               global const float2* restrict twiddles, int4 grid, int first_pair,
                               int4 filled, float scale) {
  DECLARE_POINTS(points);
  const int top = get_group_id(0) * ROWS_PER_GROUP;
  const int4 corner = locate(grid, first_pair, top);
  in_at = on_frame(in_at, corner.z) + (int4)(corner.xy, 0, 0);
#if GPU
  Point loaded[16];
  FOR_EACH(i, POINTS) {
    const int x = i % SIZE_X;
    const int y = i / SIZE_X;
    loaded[round] = 0.0f;
    if (x < filled.x && top + y < filled.z) loaded[round].x = load_input(in, in_at, x, y);
    if (x < filled.y && top + y < filled.z) loaded[round].y = load_input(in, in_at, grid.x + x, y);
  }
  FOR_EACH(i, POINTS) POINT(points, i, 0, ROW_LINE) = loaded[round] * scale;
  SYNCHRONIZE();
#else
  FOR_EACH_SQUARE(SIZE_X) {
    const int width = part ? filled.y : filled.x;
    const vint inside = lane_columns(x) < width;
    vfloat square[LANES];
    UNROLLED for (int y = 0; y < LANES; ++y) {
      square[y] = 0.0f;
      if (x < width && top + y < filled.z) {
        square[y] = inside ? load_input(in, in_at, part * grid.x + x, y) * scale : square[y];
      }
    }
    transpose(square);
    UNROLLED for (int i = 0; i < LANES; ++i)((vfloat*)(points + x + i))[part] = square[i];
  }
#endif
  split_to_eights(points, ROW_LINE, twiddles);
  transform_eights(points, ROW_LINE, false);
  exchange_rows(points, work + get_group_id(2) * PAIR_POINTS, fft, top, true);
}

// Only the first `rows` rows are results. If there are none, `work` holds the kernel, and this
// makes its `spectrum`.
kernel GROUP void columns(global Point* restrict work, int2 fft,
                          global const float2* restrict twiddles, global Point* restrict spectrum,
                          int rows) {
  DECLARE_POINTS(points);
  const int count = POINTS_OF(COLUMN_LINE);
  work += get_group_id(2) * PAIR_POINTS + get_group_id(0) * count;
  spectrum += get_group_id(0) * count;
  FOR_EACH(i, count) COLUMN_POINT(points, i) = work[i];
  SYNCHRONIZE();
  split_to_eights(points, COLUMN_LINE, twiddles);
  FOR_EACH(i, count / 8) {
    vfloat re[8];
    vfloat im[8];
    get(points, COLUMN_LINE, 8 * i, 1, 8, re, im);
    transform(re, im, 8);
    global Point* factors = spectrum + (GPU ? i : 8 * i);
    const int apart = GPU ? count / 8 : 1;
    if (rows == 0) {
      UNROLLED for (int k = 0; k < 8; ++k) factors[k * apart] = MAKE_POINT(re[k], -im[k]);
    } else {
      UNROLLED for (int k = 0; k < 8; ++k) {
        const Point factor = factors[k * apart];
        multiply(re, im, k, REAL(factor), IMAGINARY(factor));
      }
    }
    transform(im, re, 8);
    put(points, COLUMN_LINE, 8 * i, 1, 8, re, im);
  }
  SYNCHRONIZE();
  join_eights(points, COLUMN_LINE, twiddles);
  FOR_EACH(i, count) {
    if (i < rows * (count / SIZE_Y)) work[i] = COLUMN_POINT(points, i);
  }
}

// The output begins `skipped` pixels into the first block.
kernel GROUP void rows_inverse(global float* restrict out, int4 out_at, global Point* restrict work,
                               int2 fft, global const float2* restrict twiddles, int4 grid,
                               int first_pair, int2 size, int2 skipped) {
  DECLARE_POINTS(points);
  const int top = get_group_id(0) * ROWS_PER_GROUP;
  const int4 corner = locate(grid, first_pair, top) - (int4)(skipped, 0, 0);
  out_at = on_frame(out_at, corner.z);
  exchange_rows(points, work + get_group_id(2) * PAIR_POINTS, fft, top, false);
  SYNCHRONIZE();
  transform_eights(points, ROW_LINE, true);
  join_eights(points, ROW_LINE, twiddles);
#if GPU
  FOR_EACH(i, POINTS) {
    const int x = i % SIZE_X;
    const int y = corner.y + i / SIZE_X;
    if (x < grid.x && top + i / SIZE_X < grid.y && y >= 0 && y < size.y) {
      const Point point = POINT(points, i, 0, ROW_LINE);
      store_float(out, out_at, corner.x + x, y, size.x, point.x);
      store_float(out, out_at, corner.x + grid.x + x, y, size.x, point.y);
    }
  }
#else
  FOR_EACH_SQUARE(grid.x) {
    vfloat square[LANES];
    UNROLLED for (int i = 0; i < LANES; ++i) square[i] = ((vfloat*)(points + x + i))[part];
    transpose(square);
    for (int i = max(0, -corner.y); i < min(LANES, size.y - corner.y); ++i) {
      store_float(out, out_at, corner.x + part * grid.x + x, corner.y + i, size.x, square[i]);
    }
  }
#endif
}
