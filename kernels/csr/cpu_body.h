static void TYPED(multiply)(const spt_instance *instance, const spt_operands *operands) {
    const spt_csr_layout *csr = instance->state;
    const TYPED(product) p = TYPED(product_of)(instance, operands);
    const int parts = spt_cpu_threads(instance);
#pragma omp parallel for schedule(static) num_threads(parts) firstprivate(p)
    for (int part = 0; part < parts; part++) {
        const int32_t first = spt_weighed_share(csr->row_ptr, instance->rows, part, parts);
        const int32_t last = spt_weighed_share(csr->row_ptr, instance->rows, part + 1, parts);
        for (int32_t row = first; row < last; row++) {
            value sum = 0;
            for (int32_t e = csr->row_ptr[row]; e < csr->row_ptr[row + 1]; e++) {
                sum += p.values[e] * p.x[csr->col_idx[e]];
            }
            TYPED(finish)(&p, row, sum);
        }
    }
}
