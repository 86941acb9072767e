static inline void TYPED(finish_segment)(const spt_csr5_layout *a, const TYPED(product) * p,
                                         int32_t tile, int segment, value sum) {
    const int32_t *offsets = spt_csr5_offsets(a, tile);
    if (segment == 0) {
        ((value *)a->calibrator)[tile] = sum;
    } else {
        TYPED(finish)(p, spt_csr5_first_row(a, tile) + (offsets ? offsets[segment] : segment), sum);
    }
}

/* The products in stored order, which vectorises; then the lanes in turn, each handing its open
 * segment to the next. */
static void TYPED(sum_tile)(const spt_csr5_layout *a, const TYPED(product) * p, int32_t tile) {
    const int size = a->omega * a->sigma;
    const int64_t first = (int64_t)tile * size;
    value terms[SPT_CSR5_MAX_OMEGA * SPT_CSR5_MAX_SIGMA];
    for (int i = 0; i < size; i++) {
        terms[i] = p->values[first + i] * p->x[a->col_idx[first + i]];
    }
    int open = -1;
    value sum = 0;
    for (int lane = 0; lane < a->omega; lane++) {
        uint32_t starts = spt_csr5_unpack(a, tile, lane).starts;
        for (int i = lane; i < size; i += a->omega, starts >>= 1) {
            if ((starts & 1) != 0) {
                if (open >= 0) {
                    TYPED(finish_segment)(a, p, tile, open, sum);
                }
                open++;
                sum = 0;
            }
            sum += terms[i];
        }
    }
    TYPED(finish_segment)(a, p, tile, open, sum);
}

static void TYPED(sum_tail)(const spt_csr5_layout *a, const TYPED(product) * p) {
    const int32_t tile = a->full_tiles;
    int32_t e = tile * a->omega * a->sigma;
    for (int segment = 0; segment < a->tail_segments; segment++) {
        const int32_t row =
            spt_csr5_first_row(a, tile) + a->empty_offset[a->empty_offset_ptr[tile] + segment];
        value sum = 0;
        for (; e < a->row_ptr[row + 1]; e++) {
            sum += p->values[e] * p->x[a->col_idx[e]];
        }
        TYPED(finish_segment)(a, p, tile, segment, sum);
    }
}

/* Adds the first segments of all tiles that start in this tile's row, if it is the first. */
static void TYPED(calibrate)(const spt_csr5_layout *a, const TYPED(product) * p, int32_t tile) {
    const int32_t row = spt_csr5_first_row(a, tile);
    if (tile > 0 && spt_csr5_first_row(a, tile - 1) == row) {
        return;
    }
    value sum = 0;
    for (int32_t next = tile; spt_csr5_first_row(a, next) == row; next++) {
        sum += ((const value *)a->calibrator)[next];
    }
    if (a->row_ptr[row] == tile * a->omega * a->sigma) {
        TYPED(finish)(p, row, sum);
    } else {
        p->y[row] += p->alpha * sum;
    }
}

static void TYPED(multiply)(const spt_instance *instance, const spt_operands *operands) {
    const spt_csr5_layout *a = instance->state;
    const TYPED(product) p = TYPED(product_of)(instance, operands);
    const int32_t maybe_empty = a->has_empty_rows ? instance->rows : 0;
    TYPED(sum_tail)(a, &p);
#pragma omp parallel num_threads(spt_cpu_threads(instance)) firstprivate(p)
    {
#pragma omp for schedule(static)
        for (int32_t tile = 0; tile < a->full_tiles; tile++) {
            TYPED(sum_tile)(a, &p, tile);
        }
#pragma omp for schedule(static) nowait
        for (int32_t tile = 0; tile < a->tiles; tile++) {
            TYPED(calibrate)(a, &p, tile);
        }
#pragma omp for schedule(static) nowait
        for (int32_t row = 0; row < maybe_empty; row++) {
            if (a->row_ptr[row] == a->row_ptr[row + 1]) {
                TYPED(finish)(&p, row, 0);
            }
        }
    }
}
