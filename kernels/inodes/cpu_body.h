/* `width` is a constant, so that the compiler turns the loops over rows into transposes in
 * registers. Past the slab's last column they take that one again. */

VEC_INLINE void TYPED(pack_as)(const spt_operands *slab, int64_t first, int64_t end, int width,
                               value *restrict packed) {
    const value *columns[SPT_PACKED_COLUMNS];
    for (int j = 0; j < width; j++) {
        columns[j] =
            (const value *)slab->x + spt_min(j, slab->dense.columns - 1) * slab->dense.x.col;
    }
    for (int64_t row = first; row < end; row++) {
        VEC_UNROLL
        for (int j = 0; j < width; j++) {
            packed[row * width + j] = columns[j][row];
        }
    }
}

static void TYPED(pack_rows)(const spt_operands *slab, int64_t first, int64_t end, void *packed) {
    if (width_of(slab) == NARROW_SLAB) {
        TYPED(pack_as)(slab, first, end, NARROW_SLAB, packed);
    } else {
        TYPED(pack_as)(slab, first, end, SPT_PACKED_COLUMNS, packed);
    }
}

/* C's rows go back this many at a time, which spares the thread's stack. */
enum { TYPED(batch_rows) = UNPACKED_BYTES / SPT_PACKED_COLUMNS / sizeof(value) };

VEC_INLINE void TYPED(unpack_as)(const value *sums, int rows, int width,
                                 value (*columns)[TYPED(batch_rows)]) {
    for (int64_t row = 0; row < rows; row++) {
        VEC_UNROLL
        for (int j = 0; j < width; j++) {
            columns[j][row] = sums[row * width + j];
        }
    }
}

static void TYPED(unpack_batch)(const spt_operands *slab, int64_t top, int rows,
                                const value *sums) {
    _Alignas(SPT_LINE_BYTES) value columns[SPT_PACKED_COLUMNS][TYPED(batch_rows)];
    if (width_of(slab) == NARROW_SLAB) {
        TYPED(unpack_as)(sums, rows, NARROW_SLAB, columns);
    } else {
        TYPED(unpack_as)(sums, rows, SPT_PACKED_COLUMNS, columns);
    }
    for (int64_t j = 0; j < slab->dense.columns; j++) {
        const TYPED(product) p = {*(const value *)slab->alpha, *(const value *)slab->beta,
                                  .y = (value *)slab->y + j * slab->dense.y.col + top};
        TYPED(rows_epilogue)(&p, 0, rows, columns[j]);
    }
}

static void TYPED(unpack_rows)(const spt_operands *slab, int64_t top, int rows, const void *sums) {
    for (int64_t row = 0; row < rows; row += TYPED(batch_rows)) {
        TYPED(unpack_batch)(slab, top + row, (int)spt_min(rows - row, TYPED(batch_rows)),
                            (const value *)sums + row * width_of(slab));
    }
}
