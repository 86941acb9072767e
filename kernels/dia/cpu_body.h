#ifndef DIA_STRIP
/* Rows summed together: long runs of each diagonal, with sums that stay in L1. */
#define DIA_STRIP 512
#endif

static void TYPED(multiply)(const spt_instance *instance, const spt_operands *operands) {
    const spt_dia_layout *a = instance->state;
    const TYPED(product) p = TYPED(product_of)(instance, operands);
#pragma omp parallel for schedule(static) num_threads(spt_cpu_threads(instance)) firstprivate(p)
    for (int64_t first = 0; first < instance->rows; first += DIA_STRIP) {
        const int64_t last = spt_min(first + DIA_STRIP, instance->rows);
        value sums[DIA_STRIP] = {0};
        for (int32_t d = 0; d < a->diagonals; d++) {
            const int64_t offset = a->offsets[d];
            const value *diagonal = p.values + (int64_t)d * a->pitch;
            const int64_t end = spt_min(last, instance->cols - offset);
            for (int64_t row = spt_max(first, -offset); row < end; row++) {
                const value x = p.x[row + offset];
                sums[row - first] += diagonal[row] * (diagonal[row] != 0 ? x : 0);
            }
        }
        for (int64_t row = first; row < last; row++) {
            TYPED(finish)(&p, (int32_t)row, sums[row - first]);
        }
    }
}
