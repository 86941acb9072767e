VEC_INLINE value TYPED(slot_value)(const void *values, int64_t slot, bool is_narrow) {
    return MAY_NARROW && is_narrow ? (value)((const narrow_value *)values)[slot]
                                   : value_at((const stored *)values, slot);
}

VEC_INLINE vec TYPED(slot_values)(const void *values, int64_t slot, bool is_narrow) {
#if ISA == 0
    return TYPED(slot_value)(values, slot, is_narrow);
#else
#if MAY_NARROW && ISA == 512
    if (is_narrow) {
        return _mm512_cvtps_pd(
            _mm256_loadu_ps((const void *)((const narrow_value *)values + slot)));
    }
#elif MAY_NARROW
    if (is_narrow) {
        return _mm256_cvtps_pd(_mm_loadu_ps((const void *)((const narrow_value *)values + slot)));
    }
#endif
    (void)is_narrow;
    return vec_values((const stored *)values + slot);
#endif
}

VEC_INLINE void TYPED(prefetch_row)(const spt_triangle_layout *a, int64_t e, bool is_narrow) {
    if (a->prefetches) {
        spt_prefetch_ahead((const char *)a->values +
                           e * (is_narrow ? VALUE_BYTES / 2 : VALUE_BYTES));
        spt_prefetch_ahead(a->col_idx + e);
    }
}

/* The last entry stays out of the vectors, whose sum would lengthen the wait for the last row. */
VEC_INLINE value TYPED(subtract_row)(value rest, const spt_triangle_layout *a, const value *y,
                                     int64_t e, int64_t end, bool is_narrow) {
    if (LANES > 1 && e + LANES < end) {
        vec sums = vec_splat(0);
        for (; e + LANES < end; e += LANES) {
            sums = vec_fma(TYPED(slot_values)(a->values, e, is_narrow),
                           vec_pick(y, a->col_idx + e, false), sums);
        }
        rest -= vec_sum(sums);
    }
    for (; e < end; e++) {
        rest -= TYPED(slot_value)(a->values, e, is_narrow) * y[a->col_idx[e]];
    }
    return rest;
}

VEC_INLINE void TYPED(substitute)(const spt_cpu_job *job, int32_t first, int32_t end,
                                  bool is_narrow) {
    const spt_triangle_layout a = *(const spt_triangle_layout *)job->instance->state;
    const TYPED(product) p = TYPED(product_of)(job->instance, job->operands);
    const stored *diagonal = a.diagonal;
    const bool scales = !IS_COMPLEX || p.alpha != 1; /* a complex 1 would turn Inf into NaN */
    for (int32_t place = first; place < end; place++) {
        const int32_t row = spt_row_at(&a.schedule, place);
        const int64_t e = a.row_ptr[place];
        TYPED(prefetch_row)(&a, e, is_narrow);
        const value rest = TYPED(subtract_row)(scales ? p.alpha * p.x[row] : p.x[row], &a, p.y, e,
                                               a.row_ptr[place + 1], is_narrow);
        p.y[row] = diagonal == NULL ? rest
                   : a.divides      ? (value)spt_divide(rest, value_at(diagonal, place))
                                    : rest * value_at(diagonal, place);
    }
}

static void TYPED(solve_rows)(const void *argument, int32_t first, int32_t end, int thread) {
    const spt_cpu_job *job = argument;
    (void)thread;
    if (MAY_NARROW && ((const spt_triangle_layout *)job->instance->state)->is_narrow) {
        TYPED(substitute)(job, first, end, true);
    } else {
        TYPED(substitute)(job, first, end, false);
    }
}

#include "kernels/triangular/solve_strips_body.h"
