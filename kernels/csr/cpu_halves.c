/* CSR's products in the half types, which on a CPU are right but not tuned. */
#include "kernels/common/cpu.h"
#include "kernels/common/runs.h"
#include "kernels/csr/csr.h"

enum { TILE = 128 }; /* columns whose sums are held at once */

/* `count` columns of a row, from `first` on. Inlined, so that each type has its own loops. */
static inline __attribute__((always_inline)) void
multiply_tile(spt_value_type type, const spt_cpu_job *job, int32_t row, int64_t first, int count) {
    const spt_csr_layout *csr = job->instance->state;
    const spt_operands *o = job->operands;
    const spt_dense_shape dense = o->dense;
    const uint16_t *values = job->instance->values.array;
    float sums[TILE];
    memset(sums, 0, (size_t)count * sizeof *sums);
    for (int32_t e = csr->row_ptr[row]; e < csr->row_ptr[row + 1]; e++) {
        const float value = spt_half_to_float(type, values[e]);
        const uint16_t *x =
            (const uint16_t *)o->x + csr->col_idx[e] * dense.x.row + first * dense.x.col;
        for (int j = 0; j < count; j++) {
            sums[j] += value * spt_half_to_float(type, x[j * dense.x.col]);
        }
    }
    const float alpha = *(const float *)o->alpha;
    const float beta = *(const float *)o->beta;
    for (int j = 0; j < count; j++) {
        uint16_t *y = (uint16_t *)o->y + row * dense.y.row + (first + j) * dense.y.col;
        const float term = alpha * sums[j];
        *y = spt_float_to_half(type, beta == 0 ? term : term + beta * spt_half_to_float(type, *y));
    }
}

static void multiply_part(const void *argument, int part, int parts) {
    const spt_cpu_job *job = argument;
    const int32_t *row_ptr = ((const spt_csr_layout *)job->instance->state)->row_ptr;
    const int32_t rows = job->instance->rows;
    const int64_t columns = job->operands->dense.columns;
    const int32_t last = spt_runs_share(row_ptr, rows, 1, part + 1, parts);
    for (int32_t row = spt_runs_share(row_ptr, rows, 1, part, parts); row < last; row++) {
        for (int64_t first = 0; first < columns; first += TILE) {
            const int count = (int)spt_min(columns - first, TILE);
            if (job->instance->types.vector == SPT_F16) {
                multiply_tile(SPT_F16, job, row, first, count);
            } else {
                multiply_tile(SPT_BF16, job, row, first, count);
            }
        }
    }
}

spt_status spt_csr_run_halves(spt_instance *instance, const spt_operands *operands) {
    spt_run_job(instance, operands, spt_runs_threads(instance, operands), multiply_part);
    return SPT_OK;
}
