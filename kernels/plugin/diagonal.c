#include "kernels/plugin/diagonal.h"

#include "kernels/common/values.h"
#include "kernels/operations/sptrsv.h"

spt_status spt_find_diagonal(spt_instance *instance, const spt_matrix *matrix,
                             spt_diagonal_entries *diagonal) {
    spt_workspace *memory = &instance->memory;
    int32_t count = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        const int32_t before = count;
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            count += matrix->col_idx[e] == row;
        }
        SPT_TRY(count > before ? SPT_OK : spt_missing_diagonal(row));
    }
    memory->limit += ((int64_t)matrix->rows + 1 + count) * (int64_t)sizeof(int32_t);
    SPT_TRY(SPT_TAKE(memory, spt_for_updates(instance), diagonal->row_ptr, matrix->rows + 1));
    SPT_TRY(SPT_TAKE(memory, spt_for_updates(instance), diagonal->entries, count));
    diagonal->row_ptr[0] = count = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            if (matrix->col_idx[e] == row) {
                diagonal->entries[count++] = e;
            }
        }
        diagonal->row_ptr[row + 1] = count;
    }
    return SPT_OK;
}

spt_status spt_check_diagonal(const spt_instance *instance, const spt_diagonal_entries *diagonal,
                              const void *values) {
    const spt_value_type type = instance->types.storage;
    for (int32_t row = 0; diagonal->row_ptr != NULL && row < instance->rows; row++) {
        spt_scalar sum = {.f64 = {0, 0}};
        for (int32_t at = diagonal->row_ptr[row]; at < diagonal->row_ptr[row + 1]; at++) {
            spt_value_add(type, &sum, 0, values, diagonal->entries[at]);
        }
        SPT_TRY(spt_scalar_is(type, &sum, 0) ? spt_zero_diagonal(row) : SPT_OK);
    }
    return SPT_OK;
}
