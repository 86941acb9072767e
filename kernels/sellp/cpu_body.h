#ifndef SELLP_STRIP
/* Rows summed together: a slice's height, or a strip of a taller one. */
#define SELLP_STRIP 32
#endif

static void TYPED(sum_strip)(const spt_instance *instance, const TYPED(product) * p,
                             int32_t position, int rows) {
    const spt_sellp_layout *a = instance->state;
    const int32_t slice = position / a->height;
    value sums[SELLP_STRIP] = {0};
    for (int64_t slot = (int64_t)a->slice_ptr[slice] + position % a->height;
         slot < a->slice_ptr[slice + 1]; slot += a->height) {
        for (int j = 0; j < rows; j++) {
            const int32_t col = a->col_idx[slot + j];
            sums[j] += col >= 0 ? p->values[slot + j] * p->x[col] : 0;
        }
    }
    for (int j = 0; j < rows && position + j < instance->rows; j++) {
        TYPED(finish)(p, a->row_at != NULL ? a->row_at[position + j] : position + j, sums[j]);
    }
}

static void TYPED(multiply)(const spt_instance *instance, const spt_operands *operands) {
    const spt_sellp_layout *a = instance->state;
    const TYPED(product) p = TYPED(product_of)(instance, operands);
    const int rows = (int)spt_min(a->height, SELLP_STRIP);
    const int32_t per_slice = a->height / rows;
    const int parts = spt_cpu_threads(instance);
#pragma omp parallel for schedule(static) num_threads(parts) firstprivate(p)
    for (int part = 0; part < parts; part++) {
        int32_t strips[2]; /* by slots where there are slices to share, else by rows */
        for (int end = 0; end < 2; end++) {
            strips[end] =
                a->slices >= parts
                    ? spt_weighed_share(a->slice_ptr, a->slices, part + end, parts) * per_slice
                    : spt_even_share(a->slices * per_slice, part + end, parts);
        }
        for (int32_t strip = strips[0]; strip < strips[1]; strip++) {
            TYPED(sum_strip)(instance, &p, strip * rows, rows);
        }
    }
}
