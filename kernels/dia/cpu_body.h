#define STRIP_ROWS ((int64_t)DIA_STRIP_VECTORS * LANES)

/* Where diagonal d has its value for `row`, which may be in its mirror image. */
VEC_INLINE const stored *TYPED(diagonal_at)(const spt_cpu_call *call, int64_t d, int64_t row,
                                            bool is_mirrored) {
    const spt_dia_cpu_state *s = call->layout;
    const spt_dia_layout *a = &s->build.layout;
    const int64_t slot =
        is_mirrored ? (a->diagonals - 1 - d) * a->pitch + row + a->offsets[d] : d * a->pitch + row;
    return s->upper.mirrorings != 0 ? (const stored *)s->upper.values + (slot - s->upper.first)
                                    : (const stored *)call->values + slot;
}

/* For a strip in which the diagonal leaves the matrix. */
static void TYPED(add_part_of_diagonal)(const spt_cpu_call *call, int64_t d, int64_t top,
                                        bool is_mirrored, bool conjugates, value *sums) {
    const int64_t offset = ((const spt_dia_layout *)call->layout)->offsets[d];
    const int64_t end = spt_min(spt_min(top + STRIP_ROWS, call->rows), call->cols - offset);
    for (int64_t row = spt_max(top, -offset); row < end; row++) {
        value a = value_at(TYPED(diagonal_at)(call, d, row, is_mirrored), 0);
        const value under = TYPED(is_fill)(a) ? 0 : ((const value *)call->x)[row + offset];
#if IS_COMPLEX
        __imag__ a = conjugates ? -__imag__ a : __imag__ a;
#else
        (void)conjugates;
#endif
        sums[row - top] += a * under;
    }
}

/* Adds diagonals `first` to `end` to the strip's sums, or where they leave the matrix to `rest`. */
VEC_INLINE void TYPED(add_diagonals)(const spt_cpu_call *call, int64_t first, int64_t end,
                                     int64_t top, bool is_mirrored, vec *sums, value *rest) {
    const spt_dia_cpu_state *s = call->layout;
    const bool conjugates =
        IS_COMPLEX && is_mirrored && s->upper.mirrorings == SPT_MIRRORS_CONJUGATE;
    for (int64_t d = first; d < end; d++) {
        const int64_t col = top + s->build.layout.offsets[d];
        if (col < 0 || col + STRIP_ROWS > call->cols || top + STRIP_ROWS > call->rows) {
            TYPED(add_part_of_diagonal)(call, d, top, is_mirrored, conjugates, rest);
            continue;
        }
        const stored *diagonal = TYPED(diagonal_at)(call, d, top, is_mirrored);
        VEC_UNROLL
        for (int64_t v = 0; v < DIA_STRIP_VECTORS; v++) {
            if (v * LANES * VALUE_BYTES % SPT_LINE_BYTES == 0) {
                __builtin_prefetch((const char *)(diagonal + v * LANES) + DIA_AHEAD_BYTES, 0, 2);
            }
            const vec a = vec_values(diagonal + v * LANES);
            sums[v] = vec_fma_stored(conjugates ? vec_conj(a) : a,
                                     vec_load((const value *)call->x + col + v * LANES), sums[v]);
        }
    }
}

static void TYPED(multiply)(const spt_cpu_call *call, int part) {
    const spt_dia_cpu_state *s = call->layout;
    const TYPED(product) p = TYPED(product_in)(call);
    const bool streams = s->streams && call->epilogue == NULL && TYPED(may_stream)(&p);
    const int32_t diagonals = s->build.layout.diagonals;
    const int32_t mirrored = s->upper.mirrorings != 0 ? diagonals / 2 : 0;
    const int32_t strips = (int32_t)spt_ceil_div(call->rows, STRIP_ROWS);
    const int32_t end = spt_even_share(strips, part + 1, call->parts);
    const int32_t first = spt_even_share(strips, part, call->parts);
    spt_row_cursor done = spt_cursor_at(call, first * STRIP_ROWS);
    for (int32_t strip = first; strip < end; strip++) {
        const int64_t top = strip * STRIP_ROWS;
        spt_rows_done(&done, top);
        _Alignas(SPT_LINE_BYTES) value rest[STRIP_ROWS];
        vec sums[DIA_STRIP_VECTORS];
        VEC_UNROLL
        for (int64_t v = 0; v < DIA_STRIP_VECTORS; v++) {
            sums[v] = vec_splat(0);
            vec_store(rest + v * LANES, sums[v]);
        }
        TYPED(add_diagonals)(call, 0, mirrored, top, true, sums, rest);
        TYPED(add_diagonals)(call, mirrored, diagonals, top, false, sums, rest);
        const int32_t rows = (int32_t)spt_min(STRIP_ROWS, call->rows - top);
        VEC_UNROLL
        for (int64_t v = 0; v < DIA_STRIP_VECTORS; v++) {
            const vec sum = sums[v] + vec_load(rest + v * LANES);
            if (streams && rows == STRIP_ROWS) {
                TYPED(lanes_stream)(&p, top + v * LANES, sum);
            } else {
                vec_store(rest + v * LANES, sum);
            }
        }
        if (!streams || rows < STRIP_ROWS) {
            TYPED(rows_epilogue)(&p, (int32_t)top, rows, rest);
        }
    }
    spt_all_rows_done(&done, part, end * STRIP_ROWS);
    if (streams) {
        vec_fence();
    }
}

#undef STRIP_ROWS
