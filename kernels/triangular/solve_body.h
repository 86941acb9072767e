/* The last entry stays out of the vectors, whose sum would lengthen the wait for the last row. */
VEC_INLINE value TYPED(subtract_row)(value rest, const stored *values, const int32_t *col_idx,
                                     const value *y, int64_t e, int64_t end) {
    if (LANES > 1 && e + LANES < end) {
        vec sums = vec_splat(0);
        for (; e + LANES < end; e += LANES) {
            sums = vec_fma(vec_values(values + e), vec_pick(y, col_idx + e, false), sums);
        }
        rest -= vec_sum(sums);
    }
    for (; e < end; e++) {
        rest -= value_at(values, e) * y[col_idx[e]];
    }
    return rest;
}

static void TYPED(solve_rows)(const void *argument, int32_t first, int32_t end, int thread) {
    const spt_cpu_job *job = argument;
    const spt_triangle_layout a = *(const spt_triangle_layout *)job->instance->state;
    const TYPED(product) p = TYPED(product_of)(job->instance, job->operands);
    const stored *values = a.values;
    const stored *diagonal = a.diagonal;
    const bool scales = !IS_COMPLEX || p.alpha != 1; /* a complex 1 would turn Inf into NaN */
    (void)thread;
    for (int32_t place = first; place < end; place++) {
        const int32_t row = spt_row_at(&a.schedule, place);
        const int64_t e = a.row_ptr[place];
        if (a.prefetches) {
            spt_prefetch_ahead(values + e);
            spt_prefetch_ahead(a.col_idx + e);
        }
        const value rest = TYPED(subtract_row)(scales ? p.alpha * p.x[row] : p.x[row], values,
                                               a.col_idx, p.y, e, a.row_ptr[place + 1]);
        p.y[row] = diagonal == NULL ? rest
                   : a.divides      ? (value)spt_divide(rest, value_at(diagonal, place))
                                    : rest * value_at(diagonal, place);
    }
}
