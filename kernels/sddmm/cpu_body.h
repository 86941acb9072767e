/* The results of `count` entries from e on, all in the row that x points to. */
VEC_INLINE void TYPED(sample_group)(const TYPED(product) * p, const spt_sddmm_operands *o,
                                    const value *x, const int32_t *col_idx, int32_t e, int count) {
    const bool by_rows = o->x_strides.col == 1 && o->y_strides.col == 1;
    const int64_t whole = by_rows ? o->columns - o->columns % LANES : 0;
    const value *y[GROUP];
    vec sums[GROUP];
    VEC_UNROLL
    for (int at = 0; at < count; at++) {
        y[at] = (const value *)o->y + col_idx[e + at] * o->y_strides.row;
        sums[at] = vec_splat(0);
    }
    for (int64_t k = 0; k < whole; k += LANES) {
        const vec xs = vec_load(x + k);
        VEC_UNROLL
        for (int at = 0; at < count; at++) {
            sums[at] = vec_fma(xs, vec_load(y[at] + k), sums[at]);
        }
    }
    VEC_UNROLL
    for (int at = 0; at < count; at++) {
        value sum = vec_sum(sums[at]);
        for (int64_t k = whole; k < o->columns; k++) {
            sum += x[k * o->x_strides.col] * y[at][k * o->y_strides.col];
        }
        TYPED(epilogue)(p, e + at, sum);
    }
}

static void TYPED(sample)(const sddmm_job *job, int32_t first, int32_t end) {
    const spt_csr_layout csr = *(const spt_csr_layout *)job->instance->state;
    const spt_sddmm_operands o = *job->operands;
    const int ahead = o.y_strides.col == 1 ? job->instance->variant.parameters[AHEAD] : 0;
    TYPED(product) p = {.y = o.c};
    memcpy(&p.alpha, &o.alpha, sizeof p.alpha);
    memcpy(&p.beta, &o.beta, sizeof p.beta);
    int32_t row = spt_lower_bound(csr.row_ptr, 1, job->instance->rows, first + 1) - 1;
    for (int32_t e = first, fetched = first; e < end;) {
        while (csr.row_ptr[row + 1] <= e) {
            row++;
        }
        for (; ahead > 0 && fetched < spt_min(e + GROUP + ahead, end); fetched++) {
            fetch_row((const value *)o.y + csr.col_idx[fetched] * o.y_strides.row,
                      o.columns * VALUE_BYTES);
        }
        const value *x = (const value *)o.x + row * o.x_strides.row;
        if (e + GROUP <= spt_min(csr.row_ptr[row + 1], end)) {
            TYPED(sample_group)(&p, &o, x, csr.col_idx, e, GROUP);
            e += GROUP;
        } else {
            TYPED(sample_group)(&p, &o, x, csr.col_idx, e++, 1);
        }
    }
}
