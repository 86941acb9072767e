#include "kernels/triangular/factor_pattern.h"

#include "kernels/operations/sptrsv.h"

spt_status spt_factor_pattern_analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_factor_pattern *p = instance->state;
    spt_workspace *memory = &instance->memory;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, p->diagonal, matrix->rows));
    for (int32_t row = 0; row < matrix->rows; row++) {
        p->diagonal[row] = -1;
        for (int32_t e = matrix->row_ptr[row], last = -1; e < matrix->row_ptr[row + 1]; e++) {
            SPT_CHECK(matrix->col_idx[e] > last, SPT_ERROR_INVALID,
                      "the columns of row %d (counting from 0) do not ascend", row);
            last = matrix->col_idx[e];
            p->diagonal[row] = last == row ? e : p->diagonal[row];
        }
        SPT_TRY(p->diagonal[row] >= 0 ? SPT_OK : spt_missing_diagonal(row));
    }
    if (instance->borrows_pattern) {
        p->row_ptr = matrix->row_ptr;
        p->col_idx = matrix->col_idx;
        return SPT_OK;
    }
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, p->row_ptr, matrix->rows + 1));
    return SPT_RESERVE(memory, SPT_KEPT, p->col_idx, matrix->nnz);
}

spt_status spt_factor_pattern_prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_factor_pattern *p = instance->state;
    if (instance->borrows_pattern) {
        return SPT_OK;
    }
    SPT_TRY(SPT_COPY(instance->device, p->row_ptr, matrix->row_ptr, matrix->rows + 1));
    return SPT_COPY(instance->device, p->col_idx, matrix->col_idx, matrix->nnz);
}

// NOLINTNEXTLINE(readability-non-const-parameter): the atomic writes it
void spt_note_breakdown(int32_t *broken_row, int32_t row) {
    int32_t seen = __atomic_load_n(broken_row, __ATOMIC_RELAXED);
    while ((seen < 0 || row < seen) &&
           !__atomic_compare_exchange_n(broken_row, &seen, row, true, __ATOMIC_RELAXED,
                                        __ATOMIC_RELAXED)) {
    }
}
