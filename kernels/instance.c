#include "kernels/instance.h"

#include <stdlib.h>

#include "kernels/common/steps.h"
#include "kernels/extras.h"
#include "kernels/transpose.h"

enum { CSR_MULTIPLE = 3, SLACK_BYTES = 1 << 20 };

/* A baseline gets its best case, so it may pad further than our own formats before it declines. */
enum { VENDOR_LIMIT_MULTIPLE = 4 };

int64_t spt_conversion_limit(const spt_matrix *matrix) {
    return CSR_MULTIPLE * spt_matrix_bytes(matrix) + SLACK_BYTES;
}

static bool scatters(const spt_kernel *kernel) {
    return (kernel->flags & SPT_KERNEL_SCATTERS) != 0;
}

static bool has_no_matrix(const spt_instance *instance) { return instance->arguments.length > 0; }

static spt_status survey(spt_instance **surveyed, const spt_variant *variant,
                         const spt_problem *problem) {
    const spt_kernel *kernel = variant->kernel;
    const spt_matrix *matrix = &problem->matrix;
    *surveyed = NULL;
    SPT_CHECK(kernel->device == problem->device->kind && kernel->op == problem->op,
              SPT_ERROR_INVALID, "%s is a kernel for another device or operation", kernel->name);
    SPT_CHECK(!scatters(kernel) || problem->arguments.transpose != SPT_NO_TRANSPOSE,
              SPT_ERROR_DECLINED, "it is for transposed products only");
    spt_instance *instance = calloc(1, sizeof *instance + kernel->state_bytes);
    SPT_CHECK(instance != NULL, SPT_ERROR_MEMORY, "out of host memory while making a plan");
    const int multiple = (kernel->flags & SPT_KERNEL_VENDOR) != 0 ? VENDOR_LIMIT_MULTIPLE : 1;
    *instance = (spt_instance){
        .variant = *variant,
        .arguments = problem->arguments,
        .workload = problem->workload,
        .device = problem->device,
        .type = matrix->type,
        .rows = scatters(kernel) ? matrix->cols : matrix->rows,
        .cols = scatters(kernel) ? matrix->rows : matrix->cols,
        .nnz = matrix->nnz,
        .borrows_pattern = problem->lends_pattern,
        .device_scalars = problem->device_scalars && kernel->device == SPT_CUDA,
        .memory = {.device = problem->device, .limit = multiple * spt_conversion_limit(matrix)},
        .state = instance + 1,
        .extras.memory.device = problem->device};
    *surveyed = instance;
    if (has_no_matrix(instance)) {
        instance->memory.limit = 0;
        return kernel->survey(instance, matrix);
    }
    if (matrix->nnz == 0) {
        return SPT_OK;
    }
    SPT_TRY(kernel->survey(instance, matrix));
    SPT_TRY(spt_extras_reserve(instance, problem));
    if (!instance->device_scalars || kernel->op == SPT_OP_SPMM) {
        return SPT_OK;
    }
    /* The plain product is no part of converting. */
    instance->memory.limit += instance->rows * spt_value_bytes(matrix->type);
    return spt_reserve_sums(instance, &instance->plain_product, instance->rows);
}

static spt_status check_bytes(const spt_instance *instance, int64_t byte_limit) {
    const int64_t bytes = spt_instance_footprint(instance).bytes;
    SPT_CHECK(byte_limit == 0 || bytes <= byte_limit, SPT_ERROR_DECLINED,
              "would keep %lld bytes, over the memory limit of %lld", (long long)bytes,
              (long long)byte_limit);
    return SPT_OK;
}

static spt_status convert(spt_instance *instance, const spt_problem *problem, int64_t byte_limit) {
    const spt_matrix *matrix = &problem->matrix;
    SPT_TRY(check_bytes(instance, byte_limit));
    if (matrix->nnz == 0 && !has_no_matrix(instance)) {
        return SPT_OK;
    }
    SPT_TRY(spt_workspace_allocate(&instance->memory));
    SPT_TRY(instance->variant.kernel->prepare(instance, matrix));
    if (has_no_matrix(instance)) {
        return spt_device_sync(instance->device);
    }
    SPT_TRY(check_bytes(instance, byte_limit)); /* a vendor sizes its buffer only now */
    SPT_TRY(instance->variant.kernel->update_values(instance, matrix->values));
    spt_workspace_free_scratch(&instance->memory);
    SPT_TRY(spt_extras_prepare(instance, problem));
    return spt_device_sync(instance->device);
}

/* Surveys, and converts unless `byte_limit` is NULL. The caller destroys a failed instance. */
static spt_status make(spt_instance **instance, const spt_variant *variant,
                       const spt_problem *problem, const int64_t *byte_limit) {
    SPT_TRY(survey(instance, variant, problem));
    return byte_limit != NULL ? convert(*instance, problem, *byte_limit) : SPT_OK;
}

static spt_status make_for_op(spt_instance **instance, const spt_variant *variant,
                              const spt_problem *problem, const int64_t *byte_limit) {
    if (problem->arguments.transpose == SPT_NO_TRANSPOSE || scatters(variant->kernel)) {
        return make(instance, variant, problem, byte_limit);
    }
    spt_workspace memory = {.device = problem->device};
    spt_problem transposed;
    *instance = NULL;
    spt_status status = spt_transpose_problem(&memory, problem, &transposed);
    if (status == SPT_OK) {
        status = make(instance, variant, &transposed, byte_limit);
    }
    if (status == SPT_OK) {
        int64_t *peak = &(*instance)->memory.peak;
        *peak = spt_max(*peak + memory.bytes, memory.peak);
    }
    spt_workspace_free(&memory);
    return status;
}

spt_status spt_instance_estimate(const spt_variant *variant, const spt_problem *problem,
                                 spt_footprint *footprint) {
    spt_instance *instance = NULL;
    const spt_status status = make_for_op(&instance, variant, problem, NULL);
    if (status == SPT_OK) {
        *footprint = spt_instance_footprint(instance);
    }
    spt_instance_destroy(instance);
    return status;
}

spt_status spt_instance_create(spt_instance **instance, const spt_variant *variant,
                               const spt_problem *problem, int64_t byte_limit) {
    const spt_status status = make_for_op(instance, variant, problem, &byte_limit);
    if (status != SPT_OK) {
        spt_instance_destroy(*instance);
        *instance = NULL;
    }
    return status;
}

spt_status spt_instance_create_mirrored(spt_instance **instance, const spt_variant *variant,
                                        const spt_problem *problem) {
    if (!scatters(variant->kernel) || problem->arguments.transpose != SPT_NO_TRANSPOSE) {
        return spt_instance_create(instance, variant, problem, 0);
    }
    spt_workspace memory = {.device = problem->device};
    spt_problem there = *problem;
    spt_problem back;
    there.arguments.transpose =
        problem->matrix.nnz % 2 == 0 ? SPT_TRANSPOSE : SPT_CONJUGATE_TRANSPOSE;
    *instance = NULL;
    spt_status status = spt_transpose_problem(&memory, &there, &back);
    if (status == SPT_OK) {
        back.arguments = there.arguments;
        status = spt_instance_create(instance, variant, &back, 0);
    }
    spt_workspace_free(&memory);
    return status;
}

spt_footprint spt_instance_footprint(const spt_instance *instance) {
    const spt_workspace *extra = &instance->extras.memory;
    return (spt_footprint){spt_workspace_kept(&instance->memory) + spt_workspace_kept(extra),
                           instance->memory.peak + extra->peak};
}

static spt_status run_kernel(spt_instance *instance, const spt_operands *operands) {
    instance->backwards = instance->device->chains && !instance->backwards;
    return instance->variant.kernel->run(instance, operands);
}

/* A pass of its own applies the scalars. Letting the kernels look for them instead was measured to
 * slow every small product by 5%. */
static spt_status run_with_device_scalars(spt_instance *instance, const spt_operands *operands) {
    const spt_scalar one = spt_scalar_of(instance->type, 1, 0);
    const spt_scalar zero = spt_scalar_of(instance->type, 0, 0);
    if (instance->nnz > 0) {
        SPT_TRY(run_kernel(instance, &(spt_operands){.alpha = &one,
                                                     .x = operands->x,
                                                     .beta = &zero,
                                                     .y = instance->plain_product}));
    }
    const y_update update = {.type = instance->type,
                             .device_beta = operands->beta,
                             .device_alpha = operands->alpha,
                             .product = instance->plain_product,
                             .y = operands->y};
    return update_y(instance->device, &update, instance->rows);
}

static spt_status run_on_block(spt_instance *instance, const spt_operands *operands) {
    const bool on_host = !instance->device_scalars;
    if (instance->nnz > 0 && !(on_host && spt_scalar_is(instance->type, operands->alpha, 0))) {
        return run_kernel(instance, operands);
    }
    return spt_scale_block(instance, operands);
}

spt_status spt_instance_run(spt_instance *instance, const spt_operands *operands) {
    if (has_no_matrix(instance)) {
        return instance->variant.kernel->run(instance, operands);
    }
    if (instance->variant.kernel->op == SPT_OP_SPMM) {
        return run_on_block(instance, operands);
    }
    if (instance->device_scalars) {
        return run_with_device_scalars(instance, operands);
    }
    if (instance->nnz > 0 && !spt_scalar_is(instance->type, operands->alpha, 0)) {
        return run_kernel(instance, operands);
    }
    if (spt_scalar_is(instance->type, operands->beta, 1)) {
        return SPT_OK;
    }
    const y_update update = {.type = instance->type,
                             .beta = spt_value_get(instance->type, operands->beta, 0),
                             .y = operands->y};
    return update_y(instance->device, &update, instance->rows);
}

spt_status spt_instance_update_values(spt_instance *instance, const void *values) {
    if (instance->nnz == 0) {
        return SPT_OK;
    }
    SPT_TRY(spt_extras_update_values(instance, values));
    /* A product may start early and read the values while the kernel ahead of it still runs. With
     * this one between them, the kernel that wrote them has ended by then. */
    return do_nothing(instance->device, &instance->nnz, 1);
}

void spt_instance_destroy(spt_instance *instance) {
    if (instance == NULL) {
        return;
    }
    if (instance->variant.kernel->free != NULL) {
        instance->variant.kernel->free(instance);
    }
    spt_workspace_free(&instance->memory);
    spt_workspace_free(&instance->extras.memory);
    free(instance);
}
