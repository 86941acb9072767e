#include "kernels/instance.h"

#include <stddef.h>
#include <stdlib.h>

#include "kernels/common/values_loops.h"

enum { CSR_MULTIPLE = 3, SLACK_BYTES = 1 << 20 };

/* A baseline gets its best case, so it may pad further than our own formats before it declines. */
enum { VENDOR_LIMIT_MULTIPLE = 4 };

int64_t spt_conversion_limit(const spt_matrix *matrix) {
    return CSR_MULTIPLE * spt_matrix_bytes(matrix) + SLACK_BYTES;
}

/* A matrix without entries reaches none of a kernel's functions. */
static bool is_empty(const spt_instance *instance) {
    return instance->variant.kernel->op->has_matrix && instance->nnz == 0;
}

static const spt_types *const standard_types = SPT_TYPE_LIST(SPT_STANDARD_TYPES);

bool spt_kernel_has_types(const spt_kernel *kernel, spt_types types) {
    const spt_types *listed = kernel->types != NULL ? kernel->types : standard_types;
    while (listed->storage != 0 &&
           !spt_types_are(*listed, types.storage, types.vector, types.compute)) {
        listed++;
    }
    return listed->storage != 0;
}

static spt_status check_types(const spt_kernel *kernel, spt_types types) {
    if (spt_kernel_has_types(kernel, types)) {
        return SPT_OK;
    }
    const spt_types usual = spt_types_of(types.vector);
    SPT_CHECK(spt_types_are(types, usual.storage, usual.vector, usual.compute), SPT_ERROR_DECLINED,
              "it has no %s storage with %s vectors and %s sums",
              spt_value_type_name(types.storage), spt_value_type_name(types.vector),
              spt_value_type_name(types.compute));
    return SPT_FAIL(SPT_ERROR_DECLINED, "it has no %s", spt_value_type_name(types.vector));
}

spt_status spt_instance_analyse(spt_instance **instance, const spt_variant *variant,
                                const spt_problem *problem) {
    const spt_kernel *kernel = variant->kernel;
    const spt_operation *op = problem->op;
    const spt_matrix *matrix = &problem->matrix;
    *instance = NULL;
    SPT_CHECK(kernel->device == problem->device->kind && kernel->op == op, SPT_ERROR_INVALID,
              "%s is a kernel for another device or operation", kernel->name);
    const size_t state_bytes =
        (size_t)spt_round_up((int64_t)kernel->state_bytes, _Alignof(max_align_t));
    const size_t head_bytes = (size_t)spt_round_up(sizeof **instance, _Alignof(max_align_t));
    spt_instance *made = *instance = calloc(1, head_bytes + state_bytes + op->state_bytes);
    SPT_CHECK(made != NULL, SPT_ERROR_MEMORY, "out of host memory while making a plan");
    const int multiple = (kernel->flags & SPT_KERNEL_VENDOR) != 0 ? VENDOR_LIMIT_MULTIPLE : 1;
    *made = (spt_instance){
        .variant = *variant,
        .arguments = problem->arguments,
        .device = problem->device,
        .types = spt_problem_types(problem),
        .rows = matrix->rows,
        .cols = matrix->cols,
        .nnz = matrix->nnz,
        .borrows_pattern = problem->lends_pattern,
        .device_scalars = problem->device_scalars && kernel->device == SPT_CUDA,
        .constant_values = problem->constant_values,
        .is_rounded = problem->is_rounded,
        .memory = {.device = problem->device,
                   .limit = op->has_matrix ? multiple * spt_conversion_limit(matrix) : 0},
        .state = (char *)made + head_bytes,
        .op_state = (char *)made + head_bytes + state_bytes};
    SPT_TRY(op->start != NULL ? op->start(made, problem) : SPT_OK);
    if (is_empty(made)) {
        return SPT_OK;
    }
    SPT_TRY(check_types(kernel, made->types));
    return kernel->analyse(made, matrix);
}

static spt_status write_values(spt_instance *instance, const void *values) {
    const spt_kernel *kernel = instance->variant.kernel;
    if (kernel->update_values != NULL) {
        return kernel->update_values(instance, values);
    }
    return instance->values.array != NULL ? spt_update_values(instance, values) : SPT_OK;
}

static spt_status compress(spt_instance *instance) {
    spt_compression *c = &instance->compression;
    c->is_current = c->compress != NULL && c->compress(instance, c->state);
    return c->compress_cuda != NULL ? c->compress_cuda(instance, c->state) : SPT_OK;
}

spt_status spt_instance_is_compressed(const spt_instance *instance, bool *is_compressed) {
    const spt_compression *c = &instance->compression;
    int32_t mode = c->is_current;
    SPT_TRY(c->mode != NULL ? SPT_READ(instance->device, mode, c->mode) : SPT_OK);
    *is_compressed = mode != 0;
    return SPT_OK;
}

spt_status spt_instance_convert(spt_instance *instance, const spt_matrix *matrix) {
    const spt_kernel *kernel = instance->variant.kernel;
    if (is_empty(instance)) {
        return SPT_OK;
    }
    SPT_TRY(spt_workspace_allocate(&instance->memory));
    SPT_TRY(kernel->prepare(instance, matrix));
    SPT_TRY(kernel->op->has_matrix ? write_values(instance, matrix->values) : SPT_OK);
    bool is_compressed = false;
    SPT_TRY(compress(instance));
    SPT_TRY(spt_instance_is_compressed(instance, &is_compressed));
    SPT_CHECK(is_compressed || instance->compression.mode == NULL, SPT_ERROR_DECLINED,
              "a sample of the values suited it, but not all of them");
    if (!is_compressed) {
        spt_keep(&instance->memory, instance->values.array);
    }
    spt_workspace_free_scratch(&instance->memory);
    return SPT_OK;
}

spt_status spt_instance_create(spt_instance **instance, const spt_variant *variant,
                               const spt_problem *problem) {
    spt_status status = spt_instance_analyse(instance, variant, problem);
    status = status == SPT_OK ? spt_instance_convert(*instance, &problem->matrix) : status;
    status = status == SPT_OK ? spt_device_sync(problem->device) : status;
    if (status != SPT_OK) {
        spt_instance_destroy(*instance);
        *instance = NULL;
    }
    return status;
}

spt_footprint spt_instance_footprint(const spt_instance *instance) {
    return (spt_footprint){spt_workspace_kept(&instance->memory), instance->memory.peak};
}

spt_status spt_instance_update_values(spt_instance *instance, const void *values) {
    if (instance->nnz == 0) {
        return SPT_OK;
    }
    SPT_TRY(values != NULL ? write_values(instance, values) : SPT_OK);
    SPT_TRY(compress(instance));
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
    free(instance);
}
