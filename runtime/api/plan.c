/* Making and updating plans. */
#include "runtime/api/plan.h"

#include <stdlib.h>

#include "core/async_memory.h"
#include "core/storage.h"
#include "kernels/operations/sptrsv.h"
#include "runtime/api/arguments.h"
#include "runtime/api/destroy.h"
#include "runtime/api/dump.h"
#include "runtime/api/import.h"
#include "runtime/operators/transpose.h"
#include "runtime/selector/options.h"
#include "runtime/solvers/preconditioners.h"

#define OUT_OF_MEMORY "out of host memory while making a plan"

typedef spt_status open_function(spt_workspace *memory, const void *description, spt_input *input);

spt_status spt_plan_finish(spt_workspace *memory, spt_status status) {
    spt_workspace_free(memory);
    const spt_status waited = spt_device_sync(memory->device);
    spt_device_trim(memory->device);
    return waited != SPT_OK ? waited : status;
}

/* Within the memory that the kernel for SpMM left. Without room, that one takes vectors too. */
static spt_status pair_with_spmv(spt_plan *plan, int at, spt_request request) {
    spt_operator **op = &plan->terms[at].op;
    spt_problem *problem = &request.spec.problem;
    int64_t *limit = &request.options.memory_limit;
    spt_choice choice = {0};
    problem->op = SPT_SPMV;
    problem->arguments =
        spt_product_arguments(0, SPT_ROW_MAJOR, spt_transpose_of(&problem->arguments));
    request.spec.any_dense = request.spec.readable = false;
    request.explanation = NULL;
    request.options.effort = SPT_EFFORT_PREDICT; /* measuring is for the hinted product */
    *limit = *limit > 0 ? spt_max(*limit - spt_operator_footprint(*op).bytes, 1) : 0;
    const spt_status status = spt_choose(&request, plan->context->profile, &choice);
    if (status != SPT_OK) {
        spt_operator_destroy(choice.op);
        return spt_may_fall_back(&request, status) ? SPT_OK : status;
    }
    if (at == 0) {
        plan->vector_name = spt_variant_format(&choice.op->variant);
    }
    return spt_wrap_paired(op, choice.op);
}

static spt_status choose_operator(const spt_plan *plan, const spt_request *request,
                                  spt_choice *choice) {
    const spt_profile *profile = plan->context->profile;
    if (!plan->solves) {
        return spt_choose(request, profile, choice);
    }
    SPT_TRY(plan->inversion.invert(request, &plan->inversion, profile, choice));
    if (plan->inversion.name.kernel != NULL) {
        choice->op->variant = plan->inversion.name;
    }
    return SPT_OK;
}

static spt_status choose(spt_plan *plan, int at, const spt_request *request) {
    const spt_context *context = plan->context;
    const spt_problem *problem = &request->spec.problem;
    spt_plan_part *part = &plan->parts[at];
    if (context->dump_folder != NULL) {
        const spt_status status = spt_dump(context->dump_folder, problem);
        SPT_CHECK(status == SPT_OK, status, "SPARSETUNE_DUMP: %s", spt_last_error());
    }
    spt_choice choice = {0};
    const spt_status status = choose_operator(plan, request, &choice);
    plan->terms[at].op = choice.op;
    SPT_TRY(status);
    part->source = choice.source;
    part->measurements = choice.measurements;
    if (at == 0) {
        plan->name = plan->vector_name = spt_variant_format(&choice.op->variant);
    }
    SPT_TRY(spt_options_want_both(&request->options) ? pair_with_spmv(plan, at, *request) : SPT_OK);
    return part->measurements.count > 0
               ? spt_fingerprint_of(problem->device, &problem->matrix, &part->fingerprint)
               : SPT_OK;
}

/* Indices that had to be copied or narrowed are scratch, and not the caller's to lend. But one of
 * several parts never has the caller's row_ptr, so the plan keeps one to lend with the columns. */
static spt_status lend(spt_plan *plan, const spt_input_part *given, spt_plan_part *part,
                       spt_problem *problem) {
    problem->lends_pattern = given->shares_col_idx && (given->shares_row_ptr || plan->count > 1);
    if (problem->lends_pattern && !given->shares_row_ptr) {
        const int64_t bytes = ((int64_t)given->matrix.rows + 1) * (int64_t)sizeof(int32_t);
        SPT_TRY(spt_device_clone(problem->device, &part->row_ptr, given->matrix.row_ptr, bytes));
        problem->matrix.row_ptr = part->row_ptr;
        plan->bytes += bytes;
    }
    return SPT_OK;
}

/* A constant plan is to be small, so it keeps nothing for dense matrices that were not hinted. */
static bool takes_scratch(const spt_plan *plan, const spt_options *options) {
    return options->constant_values && options->dense_cols == 0 && !plan->solves &&
           spt_has_async_memory(plan->context->device);
}

/* A part that has a choice may take an equal share of what those before it left of the memory
 * limit. */
static spt_status convert_part(spt_plan *plan, int at, const spt_input_part *given,
                               spt_request request) {
    spt_plan_part *part = &plan->parts[at];
    spt_options *options = &request.options;
    const bool transposed = spt_transpose_of(&plan->arguments) != SPT_NO_TRANSPOSE;
    plan->terms[at] = (spt_operator_part){.first_row = transposed ? 0 : given->first_row,
                                          .first_col = transposed ? given->first_row : 0,
                                          .first_value = given->first_value};
    part->value_count = given->value_count;
    request.spec.problem.matrix = given->matrix;
    request.spec.origin = options->constant_values ? (spt_origin){0} : given->origin;
    request.spec.scratch = takes_scratch(plan, options) ? &plan->scratch : NULL;
    request.explanation = at == 0 ? request.explanation : NULL;
    SPT_TRY(options->borrow ? lend(plan, given, part, &request.spec.problem) : SPT_OK);
    if (options->memory_limit > 0) {
        const int sharing = options->variant != NULL ? 1 : plan->count - at;
        options->memory_limit = spt_max((options->memory_limit - plan->bytes) / sharing, 1);
    }
    const spt_status status = choose(plan, at, &request);
    SPT_CHECK(status == SPT_OK || plan->count == 1, status, "part %d of %d: %s", at + 1,
              plan->count, spt_last_error());
    SPT_TRY(status);
    plan->bytes += spt_operator_footprint(plan->terms[at].op).bytes;
    return SPT_OK;
}

/* The units in each part but the last: about the same in all, and at least one. */
static int64_t units_per_part(const spt_input *input, int64_t max_entries) {
    const int64_t limit = spt_max(max_entries / spt_max(input->unit_slots, 1), 1);
    const int64_t units = spt_max(input->units, 1);
    return spt_ceil_div(units, spt_ceil_div(units, limit));
}

static spt_status join_parts(spt_plan *plan, const spt_input *input) {
    const bool transposed = spt_transpose_of(&plan->arguments) != SPT_NO_TRANSPOSE;
    plan->owns_terms = false;
    if (plan->count == 1) {
        plan->op = plan->terms[0].op;
        return SPT_OK;
    }
    SPT_TRY(spt_wrap_split(&plan->op, plan->terms, plan->count,
                           (int32_t)(transposed ? input->cols : input->rows),
                           (int32_t)(transposed ? input->rows : input->cols)));
    plan->bytes += spt_workspace_kept(&plan->op->memory);
    return SPT_OK;
}

static spt_status round_part(spt_workspace *memory, spt_storage storage, spt_input_part *part) {
    const void *given = part->matrix.values;
    part->origin.storage = storage;
    SPT_TRY(spt_gather_values(memory, given, (spt_origin){.storage = storage}, &part->matrix));
    spt_give_back(memory, given);
    return SPT_OK;
}

/* Gives the part's matrix as the options say to read it. */
static spt_status import_part(spt_workspace *memory, const spt_input *input,
                              const spt_options *options, int64_t first, int64_t count,
                              spt_found_triangles *triangles, spt_input_part *part) {
    SPT_TRY(input->import(memory, input, first, count, part));
    SPT_TRY(options->symmetry != SPT_GENERAL
                ? spt_mirror_part(memory, input, options, triangles, part)
                : SPT_OK);
    SPT_TRY(first + count == input->units ? spt_check_triangles(options, *triangles) : SPT_OK);
    return spt_storage_rounds(options->storage, input->type)
               ? round_part(memory, options->storage, part)
               : SPT_OK;
}

static spt_status make(spt_plan *plan, const spt_input *input, const spt_request *request) {
    const spt_options *options = &request->options;
    const int64_t limit =
        plan->context->part_entries > 0 ? plan->context->part_entries : SPT_PART_ENTRIES;
    const int64_t step =
        units_per_part(input, options->triangle != SPT_BOTH_TRIANGLES ? limit / 2 : limit);
    spt_found_triangles triangles = {0, 0};
    SPT_TRY(plan->solves ? spt_refuse_halves("a plan for solves", input->type) : SPT_OK);
    const int count = (int)spt_max(spt_ceil_div(input->units, step), 1);
    SPT_CHECK(count == 1 || !plan->solves, SPT_ERROR_INVALID,
              "the matrix has %lld entries, and a solve takes at most %lld",
              (long long)input->units, (long long)limit);
    plan->parts = calloc((size_t)count, sizeof *plan->parts);
    plan->terms = calloc((size_t)count, sizeof *plan->terms);
    SPT_CHECK(plan->parts != NULL && plan->terms != NULL, SPT_ERROR_MEMORY, OUT_OF_MEMORY);
    plan->count = count;
    plan->owns_terms = true;
    plan->constant_values = options->constant_values != 0;
    plan->arguments = request->spec.problem.arguments;
    for (int at = 0; at < count; at++) {
        spt_workspace memory = {.device = plan->context->device};
        spt_input_part given;
        const int64_t first = at * step;
        spt_status status = import_part(&memory, input, options, first,
                                        spt_min(step, input->units - first), &triangles, &given);
        if (status == SPT_OK) {
            status = convert_part(plan, at, &given, *request);
        }
        spt_workspace_free(&memory);
        SPT_TRY(status);
    }
    return join_parts(plan, input);
}

static spt_status open_and_make(spt_plan **plan, spt_context *context, open_function *open,
                                const void *matrix, const spt_inversion *inversion,
                                const spt_request *request) {
    spt_workspace memory = {.device = context->device};
    spt_input input;
    spt_plan *made = calloc(1, sizeof *made);
    SPT_CHECK(made != NULL, SPT_ERROR_MEMORY, OUT_OF_MEMORY);
    made->context = context;
    made->solves = inversion != NULL;
    made->inversion = inversion != NULL ? *inversion : (spt_inversion){0};
    spt_status status = open(&memory, matrix, &input);
    status = spt_plan_finish(&memory, status == SPT_OK ? make(made, &input, request) : status);
    if (status != SPT_OK) {
        spt_plan_free(made);
        return spt_plan_finish(&memory, status);
    }
    context->plans++;
    *plan = made;
    return SPT_OK;
}

/* The inversion takes over the storage type, since it rounds what it makes and not what it is
 * given.
 */
static spt_status pose_solve(spt_inversion *how, spt_request *request) {
    spt_problem *problem = &request->spec.problem;
    spt_options *options = &request->options;
    SPT_CHECK(!problem->device_scalars || problem->device->kind == SPT_CPU, SPT_ERROR_DECLINED,
              "a plan for solves takes its scalars on the host");
    problem->op = SPT_SPTRSV;
    problem->arguments = spt_sptrsv_arguments(how->options.triangle == SPT_UPPER_TRIANGLE,
                                              how->options.unit_diagonal != 0, options->transpose);
    request->spec.readable = false;
    how->storage = options->storage != SPT_STORE_AS_GIVEN ? options->storage : how->storage;
    options->storage = SPT_STORE_AS_GIVEN;
    options->dense_cols = 0;
    options->borrow = options->borrow && how->size > 0; /* triangles and factors are rearranged */
    return SPT_OK;
}

static spt_status check_handles(spt_plan **plan, const spt_context *context, const void *matrix) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the place for the plan is NULL");
    *plan = NULL;
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    SPT_CHECK(matrix != NULL, SPT_ERROR_INVALID, "the matrix is NULL");
    return SPT_OK;
}

/* `inversion` is NULL in a plan for products. */
static spt_status create(spt_plan **plan, spt_context *context, open_function *open,
                         const void *matrix, spt_inversion *inversion, const spt_options *options,
                         spt_explanation *explanation) {
    SPT_TRY(check_handles(plan, context, matrix));
    spt_request request = {.explanation = explanation, .extras = &context->extras};
    SPT_TRY(spt_options_read(options, &request.options));
    request.spec = spt_options_spec(&request.options, context->device);
    SPT_TRY(inversion != NULL ? pose_solve(inversion, &request) : SPT_OK);
    int previous = 0;
    SPT_TRY(spt_device_enter(context->device, &previous));
    spt_saved_error error;
    spt_save_error(&error);
    spt_context_free_destroyed(context);
    const spt_status status = open_and_make(plan, context, open, matrix, inversion, &request);
    spt_device_leave(context->device, previous);
    return spt_restore_error(&error, status);
}

spt_status spt_plan_create_explained(spt_plan **plan, spt_context *context, const spt_csr *matrix,
                                     const spt_inverse_options *solve, const spt_options *options,
                                     spt_explanation *explanation) {
    spt_inversion how = {0};
    SPT_TRY(check_handles(plan, context, matrix));
    SPT_TRY(spt_inverse_options_read(solve, &how.options));
    how.invert = how.options.kind == SPT_TRIANGULAR ? spt_invert_triangle : spt_invert_factors;
    return create(plan, context, spt_open_csr, matrix, solve != NULL ? &how : NULL, options,
                  explanation);
}

spt_status spt_plan_create_imported(spt_plan **plan, spt_context *context, const spt_matrix *matrix,
                                    spt_inversion *how, const spt_options *options) {
    const spt_csr csr = spt_matrix_as_csr(matrix, SPT_DEVICE);
    return create(plan, context, spt_open_checked_csr, &csr, how, options, NULL);
}

spt_status spt_plan_around(spt_plan **plan, spt_context *context, spt_operator *op) {
    *plan = calloc(1, sizeof **plan);
    if (*plan == NULL) {
        spt_operator_destroy(op);
        return SPT_FAIL(SPT_ERROR_MEMORY, OUT_OF_MEMORY);
    }
    **plan = (spt_plan){.context = context, .op = op, .name = {"callback"}};
    context->plans++;
    return SPT_OK;
}

spt_status spt_plan_create(spt_plan **plan, spt_context *context, const spt_csr *matrix,
                           const spt_options *options) {
    return create(plan, context, spt_open_csr, matrix, NULL, options, NULL);
}

spt_status spt_plan_create_coo(spt_plan **plan, spt_context *context, const spt_coo *matrix,
                               const spt_options *options) {
    return create(plan, context, spt_open_coo, matrix, NULL, options, NULL);
}

spt_status spt_plan_create_dia(spt_plan **plan, spt_context *context, const spt_dia *matrix,
                               const spt_options *options) {
    return create(plan, context, spt_open_dia, matrix, NULL, options, NULL);
}

spt_status spt_plan_create_bsr(spt_plan **plan, spt_context *context, const spt_bsr *matrix,
                               const spt_options *options) {
    return create(plan, context, spt_open_bsr, matrix, NULL, options, NULL);
}

spt_status spt_plan_create_inverse(spt_plan **plan, spt_context *context, const spt_csr *matrix,
                                   const spt_inverse_options *solve, const spt_options *options) {
    const spt_inverse_options defaults = SPT_INVERSE_OPTIONS_INIT;
    return spt_plan_create_explained(plan, context, matrix, solve != NULL ? solve : &defaults,
                                     options, NULL);
}

spt_status spt_plan_create_preconditioner(spt_plan **plan, spt_context *context,
                                          const spt_csr *matrix, const char *name,
                                          const spt_options *options) {
    spt_options checked;
    spt_variant variant;
    SPT_TRY(check_handles(plan, context, matrix));
    SPT_CHECK(name != NULL, SPT_ERROR_INVALID, "the preconditioner's name is NULL");
    SPT_TRY(spt_options_read(options, &checked));
    SPT_TRY(spt_preconditioner_parse(name, context->device->kind, &variant));
    const bool is_hermitian =
        checked.symmetry == SPT_HERMITIAN ||
        (checked.symmetry == SPT_SYMMETRIC && !spt_is_complex(matrix->value_type));
    spt_inversion how = spt_inversion_of(&variant, is_hermitian);
    SPT_CHECK(how.invert != NULL, SPT_ERROR_INVALID, "'%s' has nothing to apply", name);
    return create(plan, context, spt_open_csr, matrix, &how, options, NULL);
}

spt_status spt_plan_read_order(const spt_plan *plan, int64_t *rows) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the plan is NULL");
    SPT_CHECK(plan->inversion.invert == spt_invert_factors, SPT_ERROR_DECLINED,
              "the plan has no factors");
    SPT_CHECK(rows != NULL || plan->op->rows == 0, SPT_ERROR_INVALID, "rows is NULL");
    int previous = 0;
    SPT_TRY(spt_device_enter(plan->op->device, &previous));
    const spt_status status = spt_read_factored_order(plan->op, rows);
    spt_device_leave(plan->op->device, previous);
    return status;
}

static spt_status update_from(spt_operator *op, const void *values, int64_t first, int64_t count,
                              spt_location location) {
    spt_workspace memory = {.device = op->device};
    const void *on_device = NULL;
    spt_status status =
        spt_import_values(&memory, values, first, count, op->types.storage, location, &on_device);
    if (status == SPT_OK) {
        status = spt_operator_update_values(op, on_device);
    }
    return memory.count > 0 ? spt_plan_finish(&memory, status) : status;
}

/* Values on their way to a GPU go part by part, so that it need not hold them all twice. */
static spt_status update_parts(const spt_plan *plan, const void *values, spt_location location) {
    const int last = plan->count - 1;
    if (location != SPT_HOST || plan->op->device->kind == SPT_CPU) {
        return update_from(plan->op, values, 0,
                           plan->terms[last].first_value + plan->parts[last].value_count, location);
    }
    for (int at = last; at >= 0; at--) {
        SPT_TRY(update_from(plan->terms[at].op, values, plan->terms[at].first_value,
                            plan->parts[at].value_count, location));
    }
    return SPT_OK;
}

static spt_status update_values(spt_plan *plan, const void *values, spt_location location) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the plan is NULL");
    SPT_CHECK(!plan->constant_values, SPT_ERROR_DECLINED,
              "the plan was made with constant_values, so it takes no update");
    int previous = 0;
    SPT_TRY(spt_device_enter(plan->op->device, &previous));
    const spt_status status =
        plan->solves && spt_device_is_capturing(plan->op->device)
            ? SPT_FAIL(SPT_ERROR_DECLINED,
                       "a graph cannot capture the update of a plan for solves, "
                       "which waits to check the new pivots")
            : update_parts(plan, values, location);
    spt_device_leave(plan->op->device, previous);
    return status;
}

spt_status spt_plan_update_values(spt_plan *plan, const void *values, spt_location location) {
    SPT_RETURN_KEEPING_ERROR(update_values(plan, values, location));
}

const char *spt_plan_variant(const spt_plan *plan) { return plan != NULL ? plan->name.text : ""; }

const char *spt_plan_vector_variant(const spt_plan *plan) {
    return plan != NULL ? plan->vector_name.text : "";
}

const char *spt_plan_source(const spt_plan *plan) {
    return plan != NULL ? plan->parts[0].source : "";
}

static spt_status save_part(const spt_plan *plan, const spt_plan_part *part, const char *path) {
    const spt_operation *op = plan->op->variant.kernel->op;
    const spt_arguments_text arguments = spt_arguments_format(op, &plan->arguments);
    const spt_profile_entry entry = {
        .fingerprint = part->fingerprint,
        .device = plan->context->device->model,
        .op = op->name,
        .op_args = arguments.text,
        .precision = spt_value_type_name(plan->op->types.vector),
        .threads = plan->context->device->kind == SPT_CPU ? plan->context->device->processors : 0,
        .by_loop = true,
        .matrix = "",
        .candidates = part->measurements.timed,
        .count = part->measurements.count};
    return entry.count > 0 ? spt_profile_save_entry(&entry, path) : SPT_OK;
}

static spt_status save_profile(const spt_plan *plan, const char *path) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the plan is NULL");
    SPT_CHECK(path != NULL && path[0] != '\0', SPT_ERROR_INVALID,
              "the profile's path is NULL or empty");
    SPT_CHECK(
        !plan->solves || (plan->inversion.invert == spt_invert_triangle &&
                          plan->inversion.options.method == SPT_INVERSE_EXACT),
        SPT_ERROR_DECLINED,
        "there is nothing to save: factors and approximate inverses have patterns of their own");
    SPT_CHECK(plan->parts[0].measurements.count > 0, SPT_ERROR_DECLINED,
              "there is nothing to save: the plan's source is %s, not measured",
              spt_plan_source(plan));
    for (int at = 0; at < plan->count; at++) {
        SPT_TRY(save_part(plan, &plan->parts[at], path));
    }
    return SPT_OK;
}

spt_status spt_plan_save_profile(const spt_plan *plan, const char *path) {
    SPT_RETURN_KEEPING_ERROR(save_profile(plan, path));
}

int64_t spt_plan_bytes(const spt_plan *plan) { return plan != NULL ? plan->bytes : 0; }
