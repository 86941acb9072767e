#include "kernels/common/transpose.h"

#include "kernels/common/cpu.h"
#include "kernels/common/pattern_loops.h"

/* Counting is serial, but about a tenth of the work of sorting. */
enum { MAX_COUNTING_THREADS = 8 };

spt_status spt_compress_rows(spt_workspace *memory, const int32_t *row_of, spt_matrix *matrix) {
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, matrix->row_ptr, matrix->rows + 1));
    const row_compression compression = {row_of, matrix->nnz, matrix->row_ptr};
    return compress_row(memory->device, &compression, matrix->rows + 1);
}

static spt_status transpose_by_counting(spt_workspace *memory, const spt_matrix *a, spt_matrix *t,
                                        int32_t **origin) {
    SPT_TRY(spt_take_counters(memory, &t->row_ptr, (int64_t)t->rows + 2));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, t->col_idx, a->nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, *origin, a->nnz));
    int32_t *next = t->row_ptr + 1; /* which ends as each row's end */
    for (int32_t e = 0; e < a->nnz; e++) {
        next[a->col_idx[e]]++;
    }
    SPT_TRY(spt_scan(memory, next, t->rows, NULL));
    for (int32_t row = 0; row < a->rows; row++) {
        for (int32_t e = a->row_ptr[row], end = a->row_ptr[row + 1]; e < end; e++) {
            const int32_t slot = next[a->col_idx[e]]++;
            t->col_idx[slot] = row;
            (*origin)[slot] = e;
        }
    }
    return SPT_OK;
}

/* A stable sort by column leaves each column's entries in the order of their rows. */
static spt_status transpose_by_sorting(spt_workspace *memory, const spt_matrix *a, spt_matrix *t,
                                       int32_t **origin) {
    pattern_query query = {.pattern = spt_pattern_of(a)};
    SPT_TRY(spt_pattern_index(memory, &query.pattern));
    SPT_TRY(spt_sort_by_column(memory, &query.pattern, &query.pairs));
    SPT_TRY(spt_compress_rows(memory, (const int32_t *)query.pairs.keys, t));
    SPT_TRY(rekey_by_row(memory->device, &query, a->nnz));
    spt_give_back(memory, query.pattern.row_hint);
    t->col_idx = (int32_t *)query.pairs.keys;
    *origin = query.pairs.items;
    return SPT_OK;
}

spt_status spt_transpose_pattern(spt_workspace *memory, const spt_matrix *a, spt_matrix *t,
                                 int32_t **origin) {
    const spt_device *device = memory->device;
    *t = (spt_matrix){.rows = a->cols, .cols = a->rows, .nnz = a->nnz, .type = a->type};
    if (a->nnz == 0) {
        return spt_take_counters(memory, &t->row_ptr, t->rows + 1);
    }
    return device->kind == SPT_CPU && spt_threads_for(device, a->nnz) <= MAX_COUNTING_THREADS
               ? transpose_by_counting(memory, a, t, origin)
               : transpose_by_sorting(memory, a, t, origin);
}
