#include "kernels/triangular/factor_pattern.h"

#include "kernels/operations/sptrsv.h"
#include "kernels/triangular/factor_pattern_loops.h"

spt_status spt_locate_diagonal(spt_workspace *memory, const spt_matrix *matrix, int32_t *diagonal,
                               spt_unfit_rows *unfit) {
    spt_device *device = memory->device;
    diagonal_search search = {.a = *matrix, .shift = spt_row_shift(device)};
    search.diagonal = diagonal;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, search.unfit, 1));
    SPT_TRY(SPT_FILL(device, search.unfit, SPT_NO_ROW_BYTE, 1));
    SPT_TRY(find_diagonal(device, &search, (int64_t)matrix->rows << search.shift));
    SPT_TRY(SPT_READ(device, *unfit, search.unfit));
    spt_give_back(memory, search.unfit);
    return SPT_OK;
}

spt_status spt_factor_pattern_analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_factor_pattern *p = instance->state;
    spt_workspace *memory = &instance->memory;
    spt_unfit_rows unfit;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, p->diagonal, matrix->rows));
    SPT_TRY(spt_locate_diagonal(memory, matrix, p->diagonal, &unfit));
    SPT_TRY(unfit.without_diagonal < unfit.unsorted ? spt_missing_diagonal(unfit.without_diagonal)
                                                    : SPT_OK);
    SPT_CHECK(unfit.unsorted == SPT_NO_ROW, SPT_ERROR_INVALID,
              "the columns of row %d (counting from 0) do not ascend", unfit.unsorted);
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
