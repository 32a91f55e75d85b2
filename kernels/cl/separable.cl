// Correlation with the product of a column and a row: down the columns first, then along the rows,
// each as one chain of fused multiply-adds from its first tap. `down` is padded with zeros. They
// change no sum, except that they may turn -0 into 0, as the final `+ 0.0f` does on every device.

#if GPU

// A group of 256 items filters COLUMNS x ROWS downwards into local memory, each item sliding a
// window of registers down one column. Taps after the first go in chunks of 8, whose number is
// CHUNKS if that is not 0.
#if CHUNKS
#define FOR_EACH_CHUNK(taps) UNROLLED for (int tap = 1; tap < 8 * CHUNKS; tap += 8)
#else
#define FOR_EACH_CHUNK(taps) _Pragma("unroll 1") for (int tap = 1; tap < (taps); tap += 8)
#endif

INLINE void filter_column(Input in, int4 at, int x, int top, int last_row, constant float* down,
                          int taps, local float* column) {
  float window[ROWS + 8];
  float sums[ROWS];
  UNROLLED for (int r = 0; r < ROWS; ++r) window[r] = load_input(in, at, x, min(top + r, last_row));
  UNROLLED for (int r = 0; r < ROWS; ++r) sums[r] = fma(down[0], window[r], 0.0f);
  FOR_EACH_CHUNK(taps) {
    UNROLLED for (int i = 0; i < 8; ++i) {
      window[ROWS + i] = load_input(in, at, x, min(top + ROWS - 1 + tap + i, last_row));
    }
    UNROLLED for (int i = 0; i < 8; ++i) UNROLLED for (int r = 0; r < ROWS; ++r) {
      sums[r] = fma(down[tap + i], window[r + i + 1], sums[r]);
    }
    UNROLLED for (int r = 0; r < ROWS; ++r) window[r] = window[r + 8];
  }
  UNROLLED for (int r = 0; r < ROWS; ++r) column[r * COLUMNS] = sums[r];
}

// Four neighbouring results on each of four rows.
INLINE void filter_rows(local const float4* rows, constant float* across, int taps, float4* sums) {
  float4 window[4][3];
  UNROLLED for (int r = 0; r < 4; ++r) {
    window[r][0] = rows[r * COLUMNS / 4];
    sums[r] = fma((float4)across[0], window[r][0], (float4)0.0f);
  }
  FOR_EACH_CHUNK(taps) {
    UNROLLED for (int r = 0; r < 4; ++r) UNROLLED for (int q = 1; q < 3; ++q) {
      window[r][q] = rows[r * COLUMNS / 4 + tap / 4 + q];
    }
    UNROLLED for (int i = 0; i < 8; ++i) {
      if (tap + i >= taps) continue;
      UNROLLED for (int r = 0; r < 4; ++r) {
        const float* pixels = (const float*)window[r] + i + 1;
        const float4 quad = (float4)(pixels[0], pixels[1], pixels[2], pixels[3]);
        sums[r] = fma((float4)across[tap + i], quad, sums[r]);
      }
    }
    UNROLLED for (int r = 0; r < 4; ++r) window[r][0] = window[r][2];
  }
}

// A group gives `strip` columns of results.
kernel __attribute__((reqd_work_group_size(256, 1, 1))) void separable(
    Input in, int4 in_at, global float* restrict out, int4 out_at, int2 size,
    constant float* across, constant float* down, int2 taps, int strip) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  local float4 block[ROWS * COLUMNS / 4];
  const int item = get_local_id(0);
  const int left = get_group_id(0) * strip;
  const int top = get_group_id(1) * ROWS;
  const int2 last = size + taps - 2;
  for (int column = item; column < COLUMNS && left + column <= last.x; column += 256) {
    filter_column(in, in_at, left + column, top, last.y, down, taps.y,
                  (local float*)block + column);
  }
  barrier(CLK_LOCAL_MEM_FENCE);

  const int x = item % (COLUMNS / 4) * 4;
  if (x >= strip || left + x >= size.x) return;
  for (int y = item / (COLUMNS / 4) * 4; y < ROWS; y += 4 * 256 / (COLUMNS / 4)) {
    float4 sums[4];
    filter_rows(block + (y * COLUMNS + x) / 4, across, taps.x, sums);
    UNROLLED for (int r = 0; r < 4; ++r) {
      if (top + y + r < size.y)
        store_float4(out, out_at, left + x, top + y + r, size.x, sums[r] + 0.0f);
    }
  }
}

#else

// An item takes ROWS rows of a strip, four at a time, so that the half-filtered rows stay in its
// first cache.
#define PITCH (COLUMNS / LANES + 3)

INLINE void add_row(vfloat sums[4][3], Input in, int4 at, int x, int y, constant float* weights,
                    const int first, const int end) {
  FOR_BLOCK(first, end) {
    sums[r][v] = fma((vfloat)weights[-r], load_input(in, at, x + v * LANES, y), sums[r][v]);
  }
}

// Adds the pixels from `begin` to `end` of four rows to the vectors from `first` to `last`. If
// those are `shared`, one load serves all three, each at its own tap; most loads cross a cache
// line.
INLINE void add_taps(vfloat sums[4][3], const float* rows, constant float* across, int begin,
                     int end, const int first, const int last, const bool shared) {
  _Pragma("nounroll") for (int i = begin; i < end; ++i) {
    UNROLLED for (int r = 0; r < 4; ++r) UNROLLED for (int v = first; v <= last; ++v) {
      const float* pixels = rows + r * PITCH * LANES + i + (shared ? 0 : v * LANES);
      const float weight = across[i - (shared ? v * LANES : 0)];
      sums[r][v] = fma((vfloat)weight, *(const unaligned_float*)pixels, sums[r][v]);
    }
  }
}

kernel void separable(Input in, int4 in_at, global float* restrict out, int4 out_at, int2 size,
                      constant float* across, constant float* down, int2 taps, int strip) {
  ENTER_FRAME(in_at);
  ENTER_FRAME(out_at);
  const int left = get_group_id(0) * strip;
  const int columns = min(strip, size.x - left);
  const int bottom = min((int)(get_group_id(1) + 1) * ROWS, size.y);
  const int last_row = size.y + taps.y - 2;
  vfloat rows[4][PITCH];
  vfloat sums[4][3];
  for (int y = get_group_id(1) * ROWS; y < bottom; y += 4) {
    for (int x = 0; x < columns + taps.x - 1; x += 3 * LANES) {
      FOR_BLOCK(0, 4) sums[r][v] = 0.0f;
#define ADD(row, first, end) \
  add_row(sums, in, in_at, left + x, min(y + row, last_row), down + row, first, end)
      SWEEP_ROWS(ADD, max(taps.y, 3));
      FOR_BLOCK(0, 4) rows[r][x / LANES + v] = sums[r][v];
    }
    for (int x = 0; x < columns; x += 3 * LANES) {
      FOR_BLOCK(0, 4) sums[r][v] = 0.0f;
      const float* from = (const float*)rows + x;
      if (taps.x < 2 * LANES) {
        add_taps(sums, from, across, 0, taps.x, 0, 2, false);
      } else {
        add_taps(sums, from, across, 0, LANES, 0, 0, true);
        add_taps(sums, from, across, LANES, 2 * LANES, 0, 1, true);
        add_taps(sums, from, across, 2 * LANES, taps.x, 0, 2, true);
        add_taps(sums, from, across, taps.x, taps.x + LANES, 1, 2, true);
        add_taps(sums, from, across, taps.x + LANES, taps.x + 2 * LANES, 2, 2, true);
      }
      FOR_BLOCK(0, 4) {
        if (y + r < bottom) {
          store_float(out, out_at, left + x + v * LANES, y + r, left + columns, sums[r][v] + 0.0f);
        }
      }
    }
  }
}

#endif
