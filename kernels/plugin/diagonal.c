#include "kernels/plugin/diagonal.h"

#include "kernels/operations/sptrsv.h"
#include "kernels/plugin/diagonal_loops.h"

typedef spt_status row_check(spt_device *device, const diagonal_query *query, int64_t count);

static spt_status check_rows(spt_device *device, row_check *check, const diagonal_query *query,
                             spt_status (*refuse)(int32_t row)) {
    int32_t row = 0;
    SPT_TRY(SPT_FILL(device, refused_row(query), SPT_NO_ROW_BYTE, 1));
    SPT_TRY(check(device, query, query->a.rows));
    SPT_TRY(SPT_READ(device, row, refused_row(query)));
    return row == SPT_NO_ROW ? SPT_OK : refuse(row);
}

spt_status spt_find_diagonal(spt_instance *instance, const spt_matrix *matrix,
                             spt_diagonal_entries *diagonal) {
    spt_workspace *memory = &instance->memory;
    diagonal_query query = {.a = *matrix};
    int32_t count = 0;
    memory->limit += ((int64_t)matrix->rows + 2) * (int64_t)sizeof(int32_t);
    SPT_TRY(SPT_TAKE(memory, spt_for_updates(instance), query.found.row_ptr, matrix->rows + 2));
    SPT_TRY(check_rows(instance->device, list_diagonal_entries, &query, spt_missing_diagonal));
    SPT_TRY(spt_scan(memory, query.found.row_ptr, matrix->rows, &count));
    memory->limit += count * (int64_t)sizeof(int32_t);
    SPT_TRY(SPT_TAKE(memory, spt_for_updates(instance), query.found.entries, count));
    *diagonal = query.found;
    return list_diagonal_entries(instance->device, &query, matrix->rows);
}

spt_status spt_check_diagonal(const spt_instance *instance, const spt_diagonal_entries *diagonal,
                              const void *values) {
    const diagonal_query query = {
        {.rows = instance->rows, .type = instance->types.storage, .values = (void *)values},
        *diagonal};
    return diagonal->row_ptr != NULL
               ? check_rows(instance->device, add_diagonal_entries, &query, spt_zero_diagonal)
               : SPT_OK;
}
