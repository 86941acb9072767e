#include "runtime/operators/transpose.h"

#include "kernels/common/cpu.h"
#include "kernels/common/pattern_loops.h"
#include "runtime/operators/loops.h"

/* Counting is serial, but about a tenth of the work of sorting. */
enum { MAX_COUNTING_THREADS = 8 };

spt_status spt_compress_rows(spt_workspace *memory, const int32_t *row_of, spt_matrix *matrix) {
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, matrix->row_ptr, matrix->rows + 1));
    const row_compression compression = {row_of, matrix->nnz, matrix->row_ptr};
    return compress_row(memory->device, &compression, matrix->rows + 1);
}

spt_status spt_move_values(spt_device *device, const void *given, spt_origin origin,
                           const spt_matrix *matrix) {
    const value_move move = {matrix->type, origin, given, {.array = matrix->values}};
    return move_value(device, &move, matrix->nnz);
}

spt_status spt_gather_values(spt_workspace *memory, const void *given, spt_origin origin,
                             spt_matrix *matrix) {
    SPT_TRY(spt_take_bytes(memory, SPT_SCRATCH, (void *)&matrix->values,
                           matrix->nnz * spt_value_bytes(matrix->type)));
    return spt_move_values(memory->device, given, origin, matrix);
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

spt_status spt_transpose_spec(spt_workspace *memory, const spt_operator_spec *spec,
                              spt_operator_spec *transposed) {
    const spt_matrix *a = &spec->problem.matrix;
    const spt_origin *given = &spec->origin;
    const bool conjugates = spt_transpose_of(&spec->problem.arguments) == SPT_CONJUGATE_TRANSPOSE &&
                            spt_is_complex(a->type);
    spt_matrix *t = &transposed->problem.matrix;
    *transposed = *spec;
    transposed->problem.arguments.values[SPT_TRANSPOSE_ARGUMENT] = SPT_NO_TRANSPOSE;
    if (spec->problem.op->transpose_arguments != NULL) {
        spec->problem.op->transpose_arguments(&transposed->problem.arguments);
    }
    transposed->problem.lends_pattern = false;
    int32_t *origin = NULL;
    SPT_TRY(spt_transpose_pattern(memory, a, t, &origin));
    if (a->nnz == 0) {
        return SPT_OK;
    }
    SPT_TRY(spt_gather_values(memory, a->values,
                              (spt_origin){.of_entry = origin, .conjugates = conjugates}, t));
    transposed->origin.of_entry = origin;
    transposed->origin.conjugates = conjugates != given->conjugates;
    const index_move through = {.from = given->of_entry, .from_at = origin, .to = origin};
    return given->of_entry != NULL ? move_index(memory->device, &through, a->nnz) : SPT_OK;
}
