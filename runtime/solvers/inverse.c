#include "runtime/solvers/inverse.h"

#include "core/storage.h"
#include "kernels/operations/sptrsv.h"
#include "runtime/operators/transpose.h"

static spt_status make_and_complete(spt_inverter *make, const spt_request *request,
                                    const spt_inversion *how, const spt_profile *profile,
                                    spt_choice *choice) {
    SPT_TRY(make(request, how, profile, choice));
    spt_workspace_free_scratch(&choice->op->memory);
    const spt_status status =
        spt_operator_complete(&choice->op, &request->spec, request->options.memory_limit);
    /* That declines only for the limit, which is a lack of memory unless the variant was forced. */
    const bool is_forced = request->options.variant != NULL;
    return status == SPT_ERROR_DECLINED && !is_forced ? SPT_ERROR_MEMORY : status;
}

spt_status spt_make_inverse(spt_inverter *make, const spt_request *request,
                            const spt_inversion *how, const spt_profile *profile,
                            spt_choice *choice) {
    const spt_problem *problem = &request->spec.problem;
    spt_workspace memory = {.device = problem->device};
    spt_request plain = *request;
    SPT_TRY(spt_check_square(&problem->matrix));
    const bool transposes_its_product =
        how->options.method == SPT_INVERSE_ISAI && how->options.kind == SPT_TRIANGULAR;
    spt_status status =
        spt_transpose_of(&problem->arguments) != SPT_NO_TRANSPOSE && !transposes_its_product
            ? spt_transpose_spec(&memory, &request->spec, &plain.spec)
            : SPT_OK;
    status = status == SPT_OK ? make_and_complete(make, &plain, how, profile, choice) : status;
    spt_workspace_free(&memory);
    return status;
}

spt_status spt_start_inverse(const spt_request *request, const spt_operator_methods *methods,
                             size_t bytes, spt_choice *choice) {
    const spt_problem *problem = &request->spec.problem;
    SPT_TRY(spt_wrap(&choice->op, methods, bytes));
    spt_operator *op = choice->op;
    op->device = op->memory.device = problem->device;
    op->types = spt_problem_types(problem);
    op->rows = op->cols = problem->matrix.rows;
    op->nnz = problem->matrix.nnz;
    return SPT_OK;
}

spt_status spt_keep_pattern(spt_workspace *memory, const spt_problem *problem, spt_matrix *a) {
    const spt_matrix given = *a;
    if (problem->constant_values || problem->lends_pattern) {
        return SPT_OK;
    }
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->row_ptr, a->rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->col_idx, a->nnz));
    SPT_TRY(SPT_COPY(memory->device, a->row_ptr, given.row_ptr, a->rows + 1));
    return SPT_COPY(memory->device, a->col_idx, given.col_idx, a->nnz);
}

spt_request spt_inner_request(const spt_request *request, const spt_operation *op,
                              spt_arguments arguments, const spt_matrix *matrix) {
    const spt_problem *outer = &request->spec.problem;
    spt_options options = request->options;
    options.memory_limit = 0; /* which is for the total */
    return (spt_request){.spec.problem = {.op = op,
                                          .arguments = arguments,
                                          .device = outer->device,
                                          .matrix = *matrix,
                                          .constant_values = outer->constant_values},
                         .options = options,
                         .extras = request->extras};
}

spt_status spt_choose_rounded(const spt_request *request, spt_storage storage,
                              const spt_profile *profile, spt_choice *choice) {
    spt_request rounded = *request;
    spt_matrix *matrix = &rounded.spec.problem.matrix;
    spt_workspace memory = {.device = rounded.spec.problem.device};
    spt_status status = SPT_OK;
    if (spt_storage_rounds(storage, matrix->type)) {
        rounded.spec.origin.storage = storage;
        rounded.spec.problem.is_rounded = true;
        status =
            spt_gather_values(&memory, matrix->values, (spt_origin){.storage = storage}, matrix);
    }
    status = status == SPT_OK ? spt_choose(&rounded, profile, choice) : status;
    spt_workspace_free(&memory);
    return status;
}

spt_operator *spt_adopt(spt_choice *outer, const spt_choice *inner) {
    if (outer->source == NULL && inner->op != NULL) {
        outer->source = inner->source;
        outer->op->variant = inner->op->variant;
    }
    return inner->op;
}

spt_status spt_choose_product(const spt_request *request, const spt_matrix *matrix,
                              spt_storage storage, const spt_profile *profile, spt_choice *outer,
                              spt_operator **product) {
    const spt_transpose transpose = spt_transpose_of(&request->spec.problem.arguments);
    const spt_request inner = spt_inner_request(
        request, SPT_SPMV, spt_product_arguments(0, SPT_ROW_MAJOR, transpose), matrix);
    spt_choice choice = {0};
    const spt_status status = spt_choose_rounded(&inner, storage, profile, &choice);
    *product = spt_adopt(outer, &choice);
    return status;
}

spt_footprint spt_footprint_of_pair(spt_operator *const pair[2]) {
    const spt_footprint a = spt_operator_footprint(pair[0]);
    const spt_footprint b = spt_operator_footprint(pair[1]);
    return (spt_footprint){a.bytes + b.bytes, a.peak_bytes + b.peak_bytes};
}
