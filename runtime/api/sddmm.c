/* The public SDDMM: taking in a pattern, and checking the operands. */
#include "runtime/api/sddmm.h"

#include <stdlib.h>

#include "kernels/operations/sddmm.h"
#include "runtime/api/arguments.h"
#include "runtime/api/destroy.h"
#include "runtime/api/import.h"
#include "runtime/api/multiply.h"
#include "runtime/api/plan.h"
#include "runtime/selector/choose_instance.h"
#include "runtime/selector/options.h"

struct spt_sddmm_plan {
    spt_plan plan; /* so that it is destroyed as one */
};

static spt_status make(spt_plan *plan, spt_workspace *memory, const spt_csr *pattern,
                       const spt_options *options, spt_explanation *why) {
    spt_input input;
    spt_input_part given;
    SPT_CHECK(pattern->nnz < SPT_MAX_SIZE, SPT_ERROR_DECLINED,
              "the pattern has %lld entries, and SDDMM takes fewer than %d",
              (long long)pattern->nnz, SPT_MAX_SIZE);
    SPT_TRY(spt_open_csr(memory, pattern, &input));
    SPT_TRY(spt_import_csr_pattern(memory, &input, 0, input.units, &given));
    const spt_problem problem = {
        .op = SPT_SDDMM,
        .arguments = spt_product_arguments(spt_min(options->dense_cols, SPT_MAX_SIZE),
                                           options->dense_order, SPT_NO_TRANSPOSE),
        .device = memory->device,
        .matrix = given.matrix,
        .lends_pattern = options->borrow && given.shares_row_ptr && given.shares_col_idx};
    SPT_TRY(
        spt_choose_instance_for(&problem, options, plan->context->profile, why, &plan->instance));
    SPT_CHECK(spt_options_allow(options, &plan->instance->variant) == SPT_OK, SPT_ERROR_INVALID,
              "%s cannot be used: %s", plan->instance->variant.kernel->name, spt_last_error());
    plan->name = spt_variant_format(&plan->instance->variant);
    plan->bytes = spt_instance_footprint(plan->instance).bytes;
    SPT_CHECK(options->memory_limit == 0 || plan->bytes <= options->memory_limit, SPT_ERROR_MEMORY,
              "the pattern takes %lld bytes, more than the memory limit of %lld",
              (long long)plan->bytes, (long long)options->memory_limit);
    return SPT_OK;
}

static spt_status allocate_and_make(spt_sddmm_plan **plan, spt_context *context,
                                    const spt_csr *pattern, const spt_options *options,
                                    spt_explanation *why) {
    spt_sddmm_plan *made = calloc(1, sizeof *made);
    SPT_CHECK(made != NULL, SPT_ERROR_MEMORY, "out of host memory while making a plan");
    made->plan.context = context;
    spt_workspace memory = {.device = context->device};
    const spt_status status =
        spt_plan_finish(&memory, make(&made->plan, &memory, pattern, options, why));
    if (status != SPT_OK) {
        spt_plan_free(&made->plan);
        return spt_plan_finish(&memory, status);
    }
    context->plans++;
    *plan = made;
    return SPT_OK;
}

spt_status spt_sddmm_plan_create_explained(spt_sddmm_plan **plan, spt_context *context,
                                           const spt_csr *pattern, const spt_options *given,
                                           spt_explanation *why) {
    spt_options options;
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the place for the plan is NULL");
    *plan = NULL;
    SPT_CHECK(context != NULL && pattern != NULL, SPT_ERROR_INVALID, "the %s is NULL",
              context == NULL ? "context" : "pattern");
    SPT_TRY(spt_options_read(given, &options));
    SPT_CHECK(options.transpose == SPT_NO_TRANSPOSE && options.triangle == SPT_BOTH_TRIANGLES,
              SPT_ERROR_DECLINED,
              "SDDMM takes the pattern as it is; for its transpose, exchange X and Y");
    int previous = 0;
    SPT_TRY(spt_device_enter(context->device, &previous));
    spt_context_free_destroyed(context);
    const spt_status status = allocate_and_make(plan, context, pattern, &options, why);
    spt_device_leave(context->device, previous);
    return status;
}

spt_status spt_sddmm_plan_create(spt_sddmm_plan **plan, spt_context *context,
                                 const spt_csr *pattern, const spt_options *options) {
    SPT_RETURN_KEEPING_ERROR(
        spt_sddmm_plan_create_explained(plan, context, pattern, options, NULL));
}

static spt_status check_values(const spt_instance *instance, const char *name, const void *values,
                               int64_t count) {
    spt_caller_array array = spt_value_array(values, 0, count, instance->types.vector, SPT_HOST);
    array.name = name;
    if (instance->device->kind == SPT_CUDA) { /* which loads a complex value whole */
        array.alignment = array.element_bytes;
    }
    return spt_check_array(instance->device, array);
}

/* For one that has elements. */
static spt_status take_dense(const spt_instance *instance, const char *name, const spt_dense *m,
                             const void *c, spt_strides *strides) {
    *strides = m->order == SPT_ROW_MAJOR ? (spt_strides){m->ld, 1} : (spt_strides){1, m->ld};
    const int64_t span = (m->rows - 1) * strides->row + (m->cols - 1) * strides->col + 1;
    const int64_t bytes = spt_value_bytes(instance->types.vector);
    SPT_TRY(check_values(instance, name, m->values, span));
    SPT_CHECK(!spt_overlap(m->values, span * bytes, c, instance->nnz * bytes), SPT_ERROR_INVALID,
              "%s and c overlap", name);
    return SPT_OK;
}

spt_status spt_sddmm(spt_sddmm_plan *plan, const void *alpha, const spt_dense *x,
                     const spt_dense *y, const void *beta, void *c) {
    SPT_CHECK(plan != NULL, SPT_ERROR_INVALID, "the plan is NULL");
    SPT_CHECK(alpha != NULL && beta != NULL, SPT_ERROR_INVALID, "%s is NULL",
              alpha == NULL ? "alpha" : "beta");
    spt_instance *instance = plan->plan.instance;
    const spt_value_type type = instance->types.vector;
    SPT_TRY(spt_check_dense("X", x));
    SPT_TRY(spt_check_dense("Y", y));
    SPT_CHECK(x->rows == instance->rows && y->rows == instance->cols && x->cols == y->cols,
              SPT_ERROR_INVALID,
              "sizes do not match: the pattern is %d x %d, X is %lld x %lld and Y is %lld x %lld",
              instance->rows, instance->cols, (long long)x->rows, (long long)x->cols,
              (long long)y->rows, (long long)y->cols);
    SPT_TRY(check_values(instance, "c", c, instance->nnz));
    spt_sddmm_operands operands = {.x = c, .y = c, .c = c}; /* no arithmetic on a caller's NULL */
    memcpy(&operands.alpha, alpha, (size_t)spt_scalar_bytes(type));
    memcpy(&operands.beta, beta, (size_t)spt_scalar_bytes(type));
    if (instance->nnz > 0 && x->cols > 0 && !spt_scalar_is(type, &operands.alpha, 0)) {
        SPT_TRY(take_dense(instance, "X", x, c, &operands.x_strides));
        SPT_TRY(take_dense(instance, "Y", y, c, &operands.y_strides));
        operands.x = x->values;
        operands.y = y->values;
        operands.columns = x->cols;
    }
    int previous = 0;
    SPT_TRY(spt_device_enter(instance->device, &previous));
    const spt_status status = spt_sddmm_run(instance, &operands);
    spt_device_leave(instance->device, previous);
    return status;
}

const char *spt_sddmm_plan_variant(const spt_sddmm_plan *plan) {
    return plan != NULL ? plan->plan.name.text : "";
}

int64_t spt_sddmm_plan_bytes(const spt_sddmm_plan *plan) {
    return plan != NULL ? plan->plan.bytes : 0;
}

void spt_sddmm_plan_destroy(spt_sddmm_plan *plan) {
    spt_plan_destroy(plan != NULL ? &plan->plan : NULL);
}
