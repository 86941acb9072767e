#include "runtime/operators/transpose.h"

#include "runtime/operators/loops.h"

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
