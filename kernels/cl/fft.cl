// Correlation by FFT. Two neighbouring blocks of the image are the real and imaginary part of one
// transform, which the real kernel keeps apart. Such a pair goes through `work` in three passes:
// along the rows; down the columns, times the kernel's spectrum and back; back along the rows.
// Spectra stay in the scrambled order that in-place transforms leave, so nothing is sorted.
//
// This file has the transforms of lines, which both kinds of device share. fft_cpu.cl and
// fft_gpu.cl move the lines about.
//
// SIZE_X, SIZE_Y  the size of a block: powers of two from 64

#if GPU

// A group holds POINTS points, as several lines end to end, in local memory.
#define THREADS (POINTS / 16)
#define POINTS_OF(line) POINTS
#define FOR_EACH(i, count)                                                     \
  UNROLLED for (int round = 0, i = get_local_id(0); round < (count) / THREADS; \
                ++round, i += THREADS)
#define SYNCHRONIZE() barrier(CLK_LOCAL_MEM_FENCE)
typedef float2 Point;
#define Points local Point*

// A line is its length, and a number that shifts its banks against those of the next line. This
// spreads the points that neighbouring items touch over all banks, at every stride. Since it is
// linear in the bits of `i`, the part that is known when compiling costs one instruction.
INLINE uint place(uint i, int2 line) { return i ^ (((i >> 3) ^ (i / line.x * line.y)) & 15); }
#define POINT(points, first, offset, line) (points)[place(first, line) ^ place(offset, line)]
#define REAL(point) (point).x
#define IMAGINARY(point) (point).y
#define MAKE_POINT(re, im) (Point)(re, im)

#else

// Each vector lane holds a line of its own.
#define POINTS_OF(line) (line).x
#define FOR_EACH(i, count) _Pragma("nounroll") for (int i = 0; i < (count); ++i)
#define SYNCHRONIZE()
typedef struct {
  vfloat re, im;
} Point;
#define Points global Point*

#define POINT(points, first, offset, line) ((points) + (first))[offset]
#define REAL(point) (point).re
#define IMAGINARY(point) (point).im
#define MAKE_POINT(re, im) ((Point){re, im})

#endif

#define Twiddles global const float2* restrict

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
INLINE void split(Points points, int2 line, Twiddles twiddles, int span, const int radix,
                  const bool inverse) {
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

// Splits a line into runs of 64 points, or joins those again.
INLINE void split_to_64(Points points, int2 line, Twiddles twiddles, const bool inverse) {
  const bool by_512 = line.x >= 512;
  const int radix = line.x / (by_512 ? 512 : 64);
  if (by_512 && inverse) split(points, line, twiddles, 512, 8, true);
  if (radix == 2) split(points, line, twiddles, line.x, 2, inverse);
  if (radix == 4) split(points, line, twiddles, line.x, 4, inverse);
  if (by_512 && !inverse) split(points, line, twiddles, 512, 8, false);
}

// Transforms each run of 64 points.
INLINE void transform_64(Points points, int2 line, Twiddles twiddles, const bool inverse) {
  if (!inverse) split(points, line, twiddles, 64, 8, false);
  FOR_EACH(i, POINTS_OF(line) / 8) {
    vfloat re[8];
    vfloat im[8];
    get(points, line, 8 * i, 1, 8, re, im);
    transform(inverse ? im : re, inverse ? re : im, 8);
    put(points, line, 8 * i, 1, 8, re, im);
  }
  SYNCHRONIZE();
  if (inverse) split(points, line, twiddles, 64, 8, true);
}

// Transforms each run of 64 points, multiplies it by `spectrum` and transforms it back. With
// `recording`, the points are the kernel's, and it writes the spectrum instead.
INLINE void filter_64(Points points, int2 line, Twiddles twiddles, global Point* restrict spectrum,
                      bool recording) {
  split(points, line, twiddles, 64, 8, false);
  const int eights = POINTS_OF(line) / 8;
  FOR_EACH(i, eights) {
    vfloat re[8];
    vfloat im[8];
    get(points, line, 8 * i, 1, 8, re, im);
    transform(re, im, 8);
    global Point* factors = spectrum + (GPU ? i : 8 * i);
    const int apart = GPU ? eights : 1;
    if (recording) {
      UNROLLED for (int k = 0; k < 8; ++k) factors[k * apart] = MAKE_POINT(re[k], -im[k]);
    } else {
      UNROLLED for (int k = 0; k < 8; ++k) {
        const Point factor = factors[k * apart];
        multiply(re, im, k, REAL(factor), IMAGINARY(factor));
      }
    }
    transform(im, re, 8);
    put(points, line, 8 * i, 1, 8, re, im);
  }
  SYNCHRONIZE();
  split(points, line, twiddles, 64, 8, true);
}

// `grid` holds the width and height of a block's results, and the pairs across and down a frame.
// Gives the x, y and frame of a pair.
INLINE int4 locate(int4 grid, int pair) {
  return (int4)(pair % grid.z * 2 * grid.x, pair / grid.z % grid.w * grid.y, pair / grid.z / grid.w,
                0);
}
