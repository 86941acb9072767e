/* A row of a block takes a few vectors. The lanes past its edge hold other values, and are never
 * added to a result. */
#define MAX_VECTORS (SPT_LARGEST_EDGE / LANES)

typedef struct TYPED(row_sums) {
    vec of_row[SPT_LARGEST_EDGE][MAX_VECTORS];
} TYPED(row_sums);

/* A vector of x from `col` on, with zeros past its end. */
VEC_INLINE vec TYPED(x_from)(const spt_cpu_call *call, int64_t col) {
    const value *x = (const value *)call->x + col;
    return __builtin_expect(col + LANES <= call->cols, 1)
               ? vec_load(x)
               : vec_load_where(x, (1U << spt_max(call->cols - col, 0)) - 1);
}

VEC_INLINE vec TYPED(add_product)(vec a, vec x, vec sum, bool is_dense) {
    return is_dense ? vec_fma(a, x, sum) : vec_fma_stored(a, x, sum);
}

VEC_INLINE void TYPED(add_block)(const spt_cpu_call *call, const stored *block, int64_t col,
                                 int edge, bool is_dense, TYPED(row_sums) * sums) {
    for (int at = 0; at < edge * edge * VALUE_BYTES; at += SPT_LINE_BYTES) {
        spt_prefetch_ahead((const char *)block + at);
    }
    for (int64_t v = 0; v * LANES < edge; v++) {
        const vec x = TYPED(x_from)(call, col + v * LANES);
        for (int64_t r = 0; r < edge; r++) {
            sums->of_row[r][v] = TYPED(add_product)(vec_values(block + r * edge + v * LANES), x,
                                                    sums->of_row[r][v], is_dense);
        }
    }
}

/* later += block' x, where x is the block row's own, each element in all lanes */
VEC_INLINE void TYPED(add_mirror)(const stored *block, const vec *x, int edge, bool is_dense,
                                  bool conjugates, value *later) {
    for (int64_t v = 0; v * LANES < edge; v++) {
        vec sum = vec_load(later + v * LANES);
        for (int64_t r = 0; r < edge; r++) {
            const vec a = vec_values(block + r * edge + v * LANES);
            sum = TYPED(add_product)(conjugates ? vec_conj(a) : a, x[r], sum, is_dense);
        }
        vec_store(later + v * LANES, sum);
    }
}

/* Adds what the rows above left in the ring, and leaves zeros there. */
VEC_INLINE void TYPED(row_epilogue)(const spt_cpu_call *call, const TYPED(product) * p, int64_t top,
                                    int edge, const TYPED(row_sums) * sums, value *earlier) {
    for (int r = 0; r < edge; r++) {
        vec sum = vec_splat(0);
        for (int v = 0; v * LANES < edge; v++) {
            sum += vec_keep(sums->of_row[r][v], (1U << (edge - v * LANES)) - 1);
        }
        if (top + r >= 0 && top + r < call->rows) {
            TYPED(epilogue)(p, (int32_t)(top + r), earlier[r] + vec_sum(sum));
        }
    }
    for (int64_t v = 0; v * LANES < edge; v++) {
        vec_store(earlier + v * LANES, vec_splat(0));
    }
}

/* Where `edge` is a constant, the loops over a block unroll and its sums stay in registers.
 * `is_dense` says that the values are symmetric and that no fill is inside the matrix. */
VEC_INLINE void TYPED(walk)(const spt_cpu_call *given, int part, int edge, bool is_dense) {
    const spt_cpu_call call = *given; /* copies, which a store to the ring cannot alias */
    const spt_sbcsr a = *(const spt_sbcsr *)call.layout;
    const TYPED(product) p = TYPED(product_in)(&call);
    const int64_t area = (int64_t)edge * edge;
    const int64_t pitch = spt_round_up(edge, LANES);
    const stored *singles = a.triangle.values;
    const stored *pairs = singles + a.singles.count * area;
    const stored *mirrors =
        is_dense || a.triangle.mirrorings != 0 ? pairs : singles + a.triangle.count;
    const bool conjugates = IS_COMPLEX && a.triangle.mirrorings == SPT_MIRRORS_CONJUGATE;
    value *ring = (value *)a.rings + (int64_t)part * a.ring_rows * pitch;
    for (int64_t row = a.part_ptr[part]; row < a.part_ptr[part + 1]; row++) {
        const int64_t top = row * edge - a.shift;
        TYPED(row_sums) sums;
        vec own_x[SPT_LARGEST_EDGE];
        for (int r = 0; r < edge; r++) {
            own_x[r] = vec_splat(top + r >= 0 && top + r < call.cols ? p.x[top + r] : 0);
            for (int v = 0; v * LANES < edge; v++) {
                sums.of_row[r][v] = vec_splat(0);
            }
        }
        int64_t single = a.singles.row_ptr[row];
        const int64_t singles_end = a.singles.row_ptr[row + 1];
        /* The fill of block column 0 lies over elements of x, which may be infinite. */
        if (a.shift != 0 && single < singles_end && a.singles.col_idx[single] == 0) {
            TYPED(add_block)(&call, singles + single++ * area, 0, edge, false, &sums);
        }
        for (; single < singles_end; single++) {
            TYPED(add_block)
            (&call, singles + single * area, (int64_t)a.singles.col_idx[single] * edge - a.shift,
             edge, is_dense, &sums);
        }
        for (int64_t k = a.pairs.row_ptr[row], end = a.pairs.row_ptr[row + 1]; k < end; k++) {
            const int64_t col = a.pairs.col_idx[k];
            TYPED(add_block)(&call, pairs + k * area, col * edge - a.shift, edge, is_dense, &sums);
            TYPED(add_mirror)
            (mirrors + k * area, own_x, edge, is_dense, conjugates,
             ring + (col & (a.ring_rows - 1)) * pitch);
        }
        TYPED(row_epilogue)(&call, &p, top, edge, &sums, ring + (row & (a.ring_rows - 1)) * pitch);
    }
}

VEC_INLINE void TYPED(walk_with_edge)(const spt_cpu_call *call, int part, int edge) {
    const spt_sbcsr *a = call->layout;
    if (a->triangle.mirrorings != 0 && !a->has_fill) {
        TYPED(walk)(call, part, edge, true);
    } else {
        TYPED(walk)(call, part, edge, false);
    }
}

static void TYPED(multiply)(const spt_cpu_call *call, int part) {
    const int edge = ((const spt_sbcsr *)call->layout)->edge;
    const bool unrolls = ISA == 2 && !IS_COMPLEX;
    if (unrolls && edge == 2) {
        TYPED(walk_with_edge)(call, part, 2);
    } else if (unrolls && edge == 3) {
        TYPED(walk_with_edge)(call, part, 3);
    } else if (unrolls && edge == 4) {
        TYPED(walk_with_edge)(call, part, 4);
    } else if (ISA != 0 && !IS_COMPLEX && edge == 5) {
        TYPED(walk_with_edge)(call, part, 5);
    } else if (ISA != 0 && !IS_COMPLEX && edge == 6) {
        TYPED(walk_with_edge)(call, part, 6);
    } else {
        TYPED(walk)(call, part, edge, false);
    }
}

#undef MAX_VECTORS
