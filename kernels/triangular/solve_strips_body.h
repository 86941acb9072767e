/* Several right-hand sides, row-major. A row is solved in strips of up to STRIP_VECTORS vectors,
 * whose lanes are columns. */

/* The strip's `count` columns, from p's. Only its last vector may be short. */
VEC_INLINE void TYPED(solve_strip)(const spt_triangle_layout *a, const TYPED(product) * p,
                                   const spt_dense_shape *dense, int32_t place, int64_t count,
                                   int vectors) {
    const int64_t row = spt_row_at(&a->schedule, place);
    const int last = vectors - 1;
    const unsigned mask = (1U << spt_min(count - (int64_t)last * LANES, LANES)) - 1;
    vec rests[STRIP_VECTORS]; /* negated */
    VEC_UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        const value *b = p->x + row * dense->x.row + v * LANES;
        const vec given = v < last ? vec_load(b) : vec_load_where(b, mask);
        rests[v] = p->alpha != 1 ? vec_fma(vec_splat(-p->alpha), given, vec_splat(0)) : -given;
    }
    for (int64_t e = a->row_ptr[place], end = a->row_ptr[place + 1]; e < end; e++) {
        const vec entry = vec_splat(TYPED(slot_value)(a->values, e, a->is_narrow));
        const value *known = p->y + a->col_idx[e] * dense->y.row;
        VEC_UNROLL
        for (int64_t v = 0; v < vectors; v++) {
            const value *at = known + v * LANES;
            rests[v] = vec_fma(entry, v < last ? vec_load(at) : vec_load_where(at, mask), rests[v]);
        }
    }
    const stored *diagonal = a->diagonal;
    VEC_UNROLL
    for (int64_t v = 0; v < vectors; v++) {
        value *y = p->y + row * dense->y.row + v * LANES;
        vec found = vec_splat(0) - rests[v];
        if (diagonal != NULL && !a->divides) {
            found = vec_fma(vec_splat(value_at(diagonal, place)), found, vec_splat(0));
        }
        if (v < last || count >= (int64_t)vectors * LANES) {
            vec_store(y, found);
        } else {
            vec_store_where(y, found, mask);
        }
    }
}

static void TYPED(solve_strips)(const void *argument, int32_t first, int32_t end, int thread) {
    const spt_cpu_job *job = argument;
    const spt_triangle_layout a = *(const spt_triangle_layout *)job->instance->state;
    const spt_dense_shape dense = job->operands->dense;
    const TYPED(product) whole = TYPED(product_of)(job->instance, job->operands);
    (void)thread;
    for (int32_t place = first; place < end; place++) {
        TYPED(prefetch_row)(&a, a.row_ptr[place], a.is_narrow);
        for (int64_t j = 0; j < dense.columns; j += (int64_t)STRIP_VECTORS * LANES) {
            const TYPED(product) p = {.alpha = whole.alpha, .x = whole.x + j, .y = whole.y + j};
            const int64_t count = dense.columns - j;
            if (count <= LANES) {
                TYPED(solve_strip)(&a, &p, &dense, place, count, 1);
            } else if (count <= (int64_t)2 * LANES) {
                TYPED(solve_strip)(&a, &p, &dense, place, count, 2);
            } else {
                TYPED(solve_strip)(&a, &p, &dense, place, count, STRIP_VECTORS);
            }
        }
        for (int64_t j = 0; a.divides && j < dense.columns; j++) {
            value *y = whole.y + spt_row_at(&a.schedule, place) * dense.y.row + j;
            *y = (value)spt_divide(*y, value_at((const stored *)a.diagonal, place));
        }
    }
}
