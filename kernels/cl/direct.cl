// Correlation with a small dense kernel. Each row of taps is summed from left to right, and the
// rows' sums are added from top to bottom. Rows of `weights` are padded to a multiple of four.
//
// NUMBER  float, or int where no sum can overflow

#if INTEGER
#define NUMBER int
#define MULTIPLY_ADD(a, b, c) ((a) * (b) + (c))
#else
#define NUMBER float
#define MULTIPLY_ADD fma
#endif

#if GPU

// A group of 32x4 items stages its block in local memory. An item keeps ROWS rows of four results
// in registers, and uses each row that it loads for all of them. WIDTH is the kernel's, and so is
// HEIGHT if it is not 0.
typedef JOIN(NUMBER, 4) Quad;
#define WEIGHT_QUADS ((WIDTH + 3) / 4)
#define PIXEL_QUADS ((WIDTH + 6) / 4)
#define PITCH (4 * (31 + PIXEL_QUADS))
#if HEIGHT
#define UNROLLED_IF_SMALL UNROLLED
#else
#define UNROLLED_IF_SMALL _Pragma("unroll 1")
#endif

kernel __attribute__((reqd_work_group_size(32, 4, 1))) void direct(Input in, int4 in_at,
                                                                   global NUMBER* restrict out,
                                                                   int4 out_at, int2 size,
                                                                   constant Quad* weights,
                                                                   int2 taps, local Quad* block) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  const int height = HEIGHT ? HEIGHT : taps.y;
  const int2 item = (int2)(get_local_id(0), get_local_id(1));
  const int2 corner = (int2)(get_group_id(0) * 128, get_group_id(1) * 4 * ROWS);
  const int2 last = size + (int2)(WIDTH, height) - 2;

  // Rows are loaded a few at a time, so that their loads are under way together.
  const int block_rows = 4 * ROWS + height - 1;
  UNROLLED_IF_SMALL for (int first = 0; first < block_rows; first += 12) {
    NUMBER pixels[3][5];
    UNROLLED for (int r = 0; r < 3; ++r) UNROLLED for (int c = 0; c < 5; ++c) {
      const int2 at = item + (int2)(32 * c, first + 4 * r);
      if (at.x < PITCH && at.y < block_rows) {
        const int2 from = min(corner + at, last);
        pixels[r][c] = load_input(in, in_at, from.x, from.y);
      }
    }
    UNROLLED for (int r = 0; r < 3; ++r) UNROLLED for (int c = 0; c < 5; ++c) {
      const int2 at = item + (int2)(32 * c, first + 4 * r);
      if (at.x < PITCH && at.y < block_rows)
        ((local NUMBER*)block)[at.y * PITCH + at.x] = pixels[r][c];
    }
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  Quad sums[ROWS];
  UNROLLED for (int r = 0; r < ROWS; ++r) sums[r] = 0;
  UNROLLED_IF_SMALL for (int row = 0; row < ROWS + height - 1; ++row) {
    Quad pixels[PIXEL_QUADS];
    UNROLLED for (int q = 0; q < PIXEL_QUADS; ++q) {
      pixels[q] = block[(item.y * ROWS + row) * (PITCH / 4) + item.x + q];
    }
    UNROLLED for (int r = 0; r < ROWS; ++r) {
      if (row - r < 0 || row - r >= height) continue;
      Quad row_weights[WEIGHT_QUADS];
      UNROLLED for (int q = 0; q < WEIGHT_QUADS; ++q) {
        row_weights[q] = weights[(row - r) * WEIGHT_QUADS + q];
      }
      Quad row_sum = 0;
      UNROLLED for (int i = 0; i < WIDTH; ++i) {
        const Quad window = (Quad)(LANE(NUMBER, pixels, i), LANE(NUMBER, pixels, i + 1),
                                   LANE(NUMBER, pixels, i + 2), LANE(NUMBER, pixels, i + 3));
        row_sum = MULTIPLY_ADD((Quad)LANE(NUMBER, row_weights, i), window, row_sum);
      }
      sums[r] += row_sum;
    }
  }
  UNROLLED for (int r = 0; r < ROWS; ++r) {
    const int y = corner.y + item.y * ROWS + r;
    if (y < size.y)
      JOIN(JOIN(store_, NUMBER), 4)(out, out_at, corner.x + 4 * item.x, y, size.x, sums[r]);
  }
}

#else

// An item converts a block for COLUMNS x ROWS results once, and then works from its cache.
typedef VECTOR(NUMBER) Numbers;
#define PITCH (COLUMNS + 48)

INLINE void add_row(Numbers sums[4][3], const NUMBER* pixels, constant NUMBER* weights, int width,
                    const int first, const int end) {
  const int weight_pitch = (width + 3) & ~3;
  Numbers row_sums[4][3];
  FOR_BLOCK(first, end) row_sums[r][v] = 0;
  _Pragma("nounroll") for (int i = 0; i < width; ++i) {
    FOR_BLOCK(first, end) {
      const Numbers window = *(const JOIN(unaligned_, NUMBER)*)(pixels + i + v * LANES);
      row_sums[r][v] = MULTIPLY_ADD((Numbers)weights[i - r * weight_pitch], window, row_sums[r][v]);
    }
  }
  FOR_BLOCK(first, end) sums[r][v] += row_sums[r][v];
}

kernel void direct(Input in, int4 in_at, global NUMBER* restrict out, int4 out_at, int2 size,
                   constant NUMBER* weights, int2 taps) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  const int left = get_group_id(0) * COLUMNS;
  const int top = get_group_id(1) * ROWS;
  const int columns = min(COLUMNS, size.x - left);
  const int rows = min(ROWS, size.y - top);
  const int height = max(taps.y, 3);

  Numbers block[(ROWS + LARGEST_SIDE - 1) * PITCH / LANES];
  int staged = 0;
  for (int y = 0; y < rows; y += 4) {
    for (; staged < y + 3 + height; ++staged) {
      const int row = min(top + staged, size.y + taps.y - 2);
      for (int x = 0; x < columns + taps.x - 1; x += LANES) {
        block[(staged * PITCH + x) / LANES] = CONVERT(NUMBER, load_input(in, in_at, left + x, row));
      }
    }
    for (int x = 0; x < columns; x += 3 * LANES) {
      Numbers sums[4][3];
      FOR_BLOCK(0, 4) sums[r][v] = 0;
#define ADD(row, first, end)                                  \
  add_row(sums, (const NUMBER*)block + (y + row) * PITCH + x, \
          weights + (row) * ((taps.x + 3) & ~3), taps.x, first, end)
      SWEEP_ROWS(ADD, height);
      FOR_BLOCK(0, 4) {
        if (y + r < rows) {
          JOIN(store_, NUMBER)(out, out_at, left + x + v * LANES, top + y + r, size.x, sums[r][v]);
        }
      }
    }
  }
}

#endif
