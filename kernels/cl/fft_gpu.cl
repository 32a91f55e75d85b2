// The passes of fft.cl on a GPU, as three kernels over a batch of pairs. In `work`, the columns of
// one group lie together, row by row.

#define GROUP __attribute__((reqd_work_group_size(THREADS, 1, 1)))
#define ROWS_PER_GROUP (POINTS / SIZE_X)
#define COLUMNS_PER_GROUP (POINTS / SIZE_Y)
#define ROW_LINE (int2)(SIZE_X, COLUMNS_PER_GROUP)
#define COLUMN_LINE (int2)(SIZE_Y, COLUMNS_PER_GROUP < 16 ? 16 / COLUMNS_PER_GROUP : 1)

INLINE void exchange_rows(Points points, global Point* work, int top, const bool to_work) {
  work += get_group_id(2) * SIZE_X * SIZE_Y;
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

// `filled` holds the columns that the first and the second block take from the input, and the rows.
// The rest is zero.
kernel GROUP void rows_forward(Input in, int4 in_at, global Point* restrict work, Twiddles twiddles,
                               int4 grid, int first_pair, int4 filled, float scale) {
  local Point points[POINTS];
  const int top = get_group_id(0) * ROWS_PER_GROUP;
  const int4 corner = locate(grid, first_pair + get_group_id(2));
  in_at = on_frame(in_at, corner.z) + (int4)(corner.x, corner.y + top, 0, 0);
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
  split_to_64(points, ROW_LINE, twiddles, false);
  transform_64(points, ROW_LINE, twiddles, false);
  exchange_rows(points, work, top, true);
}

#define COLUMN_POINT(i) \
  POINT(points, i % COLUMNS_PER_GROUP * SIZE_Y + i / COLUMNS_PER_GROUP, 0, COLUMN_LINE)

// Only the first `rows` rows are results. If there are none, this records the `spectrum`.
kernel GROUP void columns(global Point* restrict work, Twiddles twiddles,
                          global Point* restrict spectrum, int rows) {
  local Point points[POINTS];
  work += get_group_id(2) * SIZE_X * SIZE_Y + get_group_id(0) * POINTS;
  FOR_EACH(i, POINTS) COLUMN_POINT(i) = work[i];
  SYNCHRONIZE();
  split_to_64(points, COLUMN_LINE, twiddles, false);
  filter_64(points, COLUMN_LINE, twiddles, spectrum + get_group_id(0) * POINTS, rows == 0);
  split_to_64(points, COLUMN_LINE, twiddles, true);
  FOR_EACH(i, POINTS) {
    if (i < rows * COLUMNS_PER_GROUP) work[i] = COLUMN_POINT(i);
  }
}

// The output begins `skipped` pixels into the first block.
kernel GROUP void rows_inverse(global float* restrict out, int4 out_at, global Point* restrict work,
                               Twiddles twiddles, int4 grid, int first_pair, int2 size,
                               int2 skipped) {
  local Point points[POINTS];
  const int top = get_group_id(0) * ROWS_PER_GROUP;
  const int4 corner = locate(grid, first_pair + get_group_id(2)) - (int4)(skipped, 0, 0);
  out_at = on_frame(out_at, corner.z);
  exchange_rows(points, work, top, false);
  SYNCHRONIZE();
  transform_64(points, ROW_LINE, twiddles, true);
  split_to_64(points, ROW_LINE, twiddles, true);
  FOR_EACH(i, POINTS) {
    const int x = i % SIZE_X;
    const int y = corner.y + top + i / SIZE_X;
    if (x < grid.x && top + i / SIZE_X < grid.y && y >= 0 && y < size.y) {
      const Point point = POINT(points, i, 0, ROW_LINE);
      store_float(out, out_at, corner.x + x, y, size.x, point.x);
      store_float(out, out_at, corner.x + grid.x + x, y, size.x, point.y);
    }
  }
}
