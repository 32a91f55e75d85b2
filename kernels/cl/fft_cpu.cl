// The passes of fft.cl on a CPU. An item takes one pair after another through all three, so that
// its `work` stays in its core's cache. There, each LANES columns lie together, row by row.

#define ROW_LINE (int2)(SIZE_X, 0)
#define COLUMN_LINE (int2)(SIZE_Y, 0)
#define RUN (int2)(64, 0)
// One point of padding keeps the strips of columns out of each other's cache sets.
#define STRIP (SIZE_Y + 1)
#define IN_TURN _Pragma("nounroll")

#if LANES == 16
#define ZIP(a, b, n)                                                                           \
  __builtin_shufflevector(a, b, n, n + 16, n + 1, n + 17, n + 4, n + 20, n + 5, n + 21, n + 8, \
                          n + 24, n + 9, n + 25, n + 12, n + 28, n + 13, n + 29)
#define QUAD(n) n, n + 1, n + 2, n + 3
#define UNZIP_QUADS(a, b, n) \
  __builtin_shufflevector(a, b, QUAD(n), QUAD(n + 8), QUAD(n + 16), QUAD(n + 24))
#else
#define ZIP(a, b, n) \
  __builtin_shufflevector(a, b, n, n + 8, n + 1, n + 9, n + 4, n + 12, n + 5, n + 13)
#define QUAD(n) n, n + 1, n + 2, n + 3
#define UNZIP_QUADS(a, b, n) __builtin_shufflevector(a, b, QUAD(n), QUAD(n + 8))
#endif

// First within squares of four, and then those squares. Each shuffle is one instruction.
INLINE void transpose(vfloat* square) {
  vfloat old[LANES];
  UNROLLED for (int round = 0; round < 2; ++round) {
    UNROLLED for (int i = 0; i < LANES; ++i) old[i] = square[i];
    UNROLLED for (int i = 0; i < LANES; i += 2) {
      const int from = i / 4 * 4 + i % 4 / 2;
      square[i] = ZIP(old[from], old[from + 2], 0);
      square[i + 1] = ZIP(old[from], old[from + 2], 2);
    }
  }
  UNROLLED for (int round = 4; round < LANES; round *= 2) {
    UNROLLED for (int i = 0; i < LANES; ++i) old[i] = square[i];
    UNROLLED for (int i = 0; i < LANES / 2; ++i) {
      const int from = i / 4 * 8 + i % 4;
      square[i] = UNZIP_QUADS(old[from], old[from + 4], 0);
      square[i + LANES / 2] = UNZIP_QUADS(old[from], old[from + 4], 4);
    }
  }
}

// Moves the real and the imaginary square of LANES points.
INLINE void copy_transposed(global const Point* from, global Point* to) {
  IN_TURN for (int part = 0; part < 2; ++part) {
    vfloat square[LANES];
    UNROLLED for (int i = 0; i < LANES; ++i) square[i] = ((global const vfloat*)(from + i))[part];
    transpose(square);
    UNROLLED for (int i = 0; i < LANES; ++i)((global vfloat*)(to + i))[part] = square[i];
  }
}

// Loads LANES rows of one block, of which `filled` columns and rows are not zero. The kernel is
// floats whatever the input is, which spares a second program.
INLINE void load_rows(Input in, int4 at, int2 filled, float scale, bool is_kernel,
                      global vfloat* parts) {
  IN_TURN for (int x = 0; x < SIZE_X; x += LANES) {
    vfloat square[LANES];
    if (x + LANES <= filled.x && LANES <= filled.y && !is_kernel) {
      UNROLLED for (int y = 0; y < LANES; ++y) {
        square[y] = load_input(in, at, x, y) * scale;
        __builtin_prefetch(in + offset_of(at, x, y + LANES), 0, 2);
      }
    } else {
      const vint inside = lane_columns(x) < filled.x;
      vfloat rows[LANES];
      IN_TURN for (int y = 0; y < LANES; ++y) {
        rows[y] = 0.0f;
        if (x >= filled.x || y >= filled.y) continue;
        const vfloat pixels =
            is_kernel ? load_float((global const float*)in, at, x, y) : load_input(in, at, x, y);
        rows[y] = inside ? pixels * scale : rows[y];
      }
      UNROLLED for (int y = 0; y < LANES; ++y) square[y] = rows[y];
    }
    transpose(square);
    UNROLLED for (int i = 0; i < LANES; ++i) parts[2 * (x + i)] = square[i];
  }
}

// Stores LANES rows of one block's `columns` results, as far as they lie within `size`.
INLINE void store_rows(global const vfloat* parts, int columns, global float* out, int4 at,
                       int2 corner, int2 size) {
  IN_TURN for (int x = 0; x < columns; x += LANES) {
    vfloat square[LANES];
    UNROLLED for (int i = 0; i < LANES; ++i) square[i] = parts[2 * (x + i)];
    transpose(square);
    const int left = corner.x + x;
    if (left >= 0 && left + LANES <= size.x && corner.y >= 0 && corner.y + LANES <= size.y) {
      UNROLLED for (int y = 0; y < LANES; ++y) {
        *(global unaligned_float*)(out + offset_of(at, left, corner.y + y)) = square[y];
        __builtin_prefetch(out + offset_of(at, left, corner.y + y + LANES), 1, 2);
      }
    } else {
      vfloat rows[LANES];
      UNROLLED for (int y = 0; y < LANES; ++y) rows[y] = square[y];
      IN_TURN for (int y = max(0, -corner.y); y < min(LANES, size.y - corner.y); ++y) {
        store_float(out, at, left, corner.y + y, size.x, rows[y]);
      }
    }
  }
}

// `filled` holds the columns that the first and the second block take from the input, and the rows.
// The output begins `skipped` pixels into the first block. If blocks have no results, the input is
// the kernel, and this records its `spectrum`. Each item has `work_points` of `work`.
kernel void correlate(Input in, int4 in_at, global float* out, int4 out_at, int2 size, int2 skipped,
                      global Point* work, int work_points, Twiddles twiddles,
                      global Point* spectrum, int4 grid, int pairs, int4 filled, float scale) {
  global Point* line = work + get_group_id(0) * work_points;
  global Point* strips = line + SIZE_X;
  for (int pair = get_group_id(0); pair < pairs; pair += get_num_groups(0)) {
    const int4 corner = locate(grid, pair);
    IN_TURN for (int top = 0; top < SIZE_Y; top += LANES) {
      IN_TURN for (int part = 0; part < 2; ++part) {
        const int4 at =
            on_frame(in_at, corner.z) + (int4)(corner.x + part * grid.x, corner.y + top, 0, 0);
        load_rows(in, at, (int2)(part ? filled.y : filled.x, filled.z - top), scale, grid.y == 0,
                  (global vfloat*)line + part);
      }
      split_to_64(line, ROW_LINE, twiddles, false);
      IN_TURN for (int run = 0; run < SIZE_X; run += 64) {
        transform_64(line + run, RUN, twiddles, false);
        IN_TURN for (int x = run; x < run + 64; x += LANES)
            copy_transposed(line + x, strips + x / LANES * STRIP + top);
      }
    }
    IN_TURN for (int strip = 0; strip < SIZE_X / LANES; ++strip) {
      global Point* column = strips + strip * STRIP;
      split_to_64(column, COLUMN_LINE, twiddles, false);
      IN_TURN for (int run = 0; run < SIZE_Y; run += 64) {
        filter_64(column + run, RUN, twiddles, spectrum + strip * SIZE_Y + run, grid.y == 0);
      }
      split_to_64(column, COLUMN_LINE, twiddles, true);
    }
    IN_TURN for (int top = 0; top < grid.y; top += LANES) {
      IN_TURN for (int run = 0; run < SIZE_X; run += 64) {
        IN_TURN for (int x = run; x < run + 64; x += LANES)
            copy_transposed(strips + x / LANES * STRIP + top, line + x);
        transform_64(line + run, RUN, twiddles, true);
      }
      split_to_64(line, ROW_LINE, twiddles, true);
      IN_TURN for (int part = 0; part < 2; ++part) {
        store_rows((global vfloat*)line + part, grid.x, out, on_frame(out_at, corner.z),
                   corner.xy - skipped + (int2)(part * grid.x, top), size);
      }
    }
  }
}
