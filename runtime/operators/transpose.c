#include "runtime/operators/transpose.h"

#include "kernels/common/pattern_loops.h"
#include "runtime/operators/loops.h"

spt_status spt_compress_rows(spt_workspace *memory, const int32_t *row_of, spt_matrix *matrix) {
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, matrix->row_ptr, matrix->rows + 1));
    const row_compression compression = {row_of, matrix->nnz, matrix->row_ptr};
    return compress_row(memory->device, &compression, matrix->rows + 1);
}

spt_status spt_gather_values(spt_workspace *memory, const void *given, spt_origin origin,
                             spt_matrix *matrix) {
    SPT_TRY(spt_take_bytes(memory, SPT_SCRATCH, (void *)&matrix->values,
                           matrix->nnz * spt_value_bytes(matrix->type)));
    const value_move move = {matrix->type, origin, given, {.array = matrix->values}};
    return move_value(memory->device, &move, matrix->nnz);
}

/* A stable sort by column leaves each column's entries in the order of their rows. */
static spt_status transpose_pattern(spt_workspace *memory, const spt_matrix *a, spt_matrix *t,
                                    int32_t **origin) {
    pattern_query query = {.pattern = spt_pattern_of(a)};
    SPT_TRY(spt_pattern_index(memory, &query.pattern));
    SPT_TRY(spt_take_pairs(memory, &query.pairs, a->nnz));
    SPT_TRY(key_by_column(memory->device, &query, a->nnz));
    SPT_TRY(spt_sort(memory, &query.pairs, a->nnz, spt_ceil_log2(a->cols)));
    SPT_TRY(spt_compress_rows(memory, (const int32_t *)query.pairs.keys, t));
    SPT_TRY(rekey_by_row(memory->device, &query, a->nnz));
    spt_give_back(memory, query.pattern.row_hint);
    t->col_idx = (int32_t *)query.pairs.keys;
    *origin = query.pairs.items;
    return SPT_OK;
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
    *t = (spt_matrix){.rows = a->cols, .cols = a->rows, .nnz = a->nnz, .type = a->type};
    if (a->nnz == 0) {
        return spt_take_counters(memory, &t->row_ptr, t->rows + 1);
    }
    int32_t *origin = NULL;
    SPT_TRY(transpose_pattern(memory, a, t, &origin));
    SPT_TRY(spt_gather_values(memory, a->values,
                              (spt_origin){.of_entry = origin, .conjugates = conjugates}, t));
    transposed->origin.of_entry = origin;
    transposed->origin.conjugates = conjugates != given->conjugates;
    const index_move through = {.from = given->of_entry, .from_at = origin, .to = origin};
    return given->of_entry != NULL ? move_index(memory->device, &through, a->nnz) : SPT_OK;
}
