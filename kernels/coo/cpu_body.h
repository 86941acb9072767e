static void TYPED(add_entries)(const spt_instance *instance, const spt_operands *operands) {
    const spt_coo_layout *coo = instance->state;
    const TYPED(product) p = TYPED(product_of)(instance, operands);
#pragma omp parallel num_threads(spt_cpu_threads(instance)) firstprivate(p)
    {
        TYPED(scale)(&p, instance->rows);
#pragma omp for schedule(static)
        for (int32_t e = 0; e < coo->entries; e++) {
            TYPED(add_atomically)(&p, coo->row_idx[e], p.values[e] * p.x[coo->col_idx[e]]);
        }
    }
}

/* Adds the rows that end in one thread's entries. A layout with carries keeps the open row for
 * later; without them, the two rows that neighbours may share are added atomically. */
static void TYPED(add_share)(const spt_coo_layout *coo, TYPED(product) p, int part, int parts) {
    const int32_t first = spt_even_share(coo->entries, part, parts);
    const int32_t last = spt_even_share(coo->entries, part + 1, parts);
    const int32_t shared_row = coo->carry_row == NULL ? coo->row_idx[first] : -1;
    int32_t open_row = -1;
    value sum = 0;
    for (int32_t e = first; e < last; e++) {
        open_row = coo->row_idx[e];
        sum += p.values[e] * p.x[coo->col_idx[e]];
        if (coo->row_idx[e + 1] == open_row) {
            continue;
        }
        if (open_row == shared_row) {
            TYPED(add_atomically)(&p, open_row, sum);
        } else {
            p.y[open_row] += p.alpha * sum;
        }
        open_row = -1;
        sum = 0;
    }
    if (coo->carry_row != NULL) {
        coo->carry_row[part] = open_row;
        ((value *)coo->carry_sum)[part] = sum;
    } else if (open_row >= 0) {
        TYPED(add_atomically)(&p, open_row, sum);
    }
}

static void TYPED(add_segments)(const spt_instance *instance, const spt_operands *operands) {
    const spt_coo_layout *coo = instance->state;
    const TYPED(product) p = TYPED(product_of)(instance, operands);
    const int parts = spt_cpu_threads(instance);
#pragma omp parallel num_threads(parts)
    {
        TYPED(scale)(&p, instance->rows);
#pragma omp for schedule(static)
        for (int part = 0; part < parts; part++) {
            TYPED(add_share)(coo, p, part, parts);
        }
    }
    for (int part = 0; part < coo->blocks; part++) {
        if (coo->carry_row[part] >= 0) {
            p.y[coo->carry_row[part]] += p.alpha * ((const value *)coo->carry_sum)[part];
        }
    }
}
