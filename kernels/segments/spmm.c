#include "kernels/segments/spmm.h"

#include "kernels/axes.h"
#include "kernels/common/dense.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"

/* Shorter segments write more partial sums, and longer ones keep their block waiting. */
enum { LENGTH = 256 };

#if SPT_HAVE_CUDA
static int64_t further_segments(const spt_segments_spmm *a) {
    return a->segments.count - a->segments.rows;
}

/* A strip has at least 16 bytes of sums. */
static int64_t arrival_count(const spt_instance *instance) {
    return further_segments(instance->state) * spt_spmm_state_of(instance)->sum_columns *
           spt_value_bytes(instance->types.compute) / 16;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_segments_spmm *a = instance->state;
    a->segments.length = LENGTH;
    a->segments.has_empty = true;
    a->slab_bytes = spt_variant_parameter(&instance->variant, "slab");
    instance->csr = &a->segments.csr;
    SPT_TRY(spt_segments_analyse(instance, matrix));
    SPT_TRY(spt_spmm_analyse(instance));
    if (further_segments(a) > 0) {
        SPT_TRY(spt_reserve_spmm_sums(instance, &a->sums, 2 * further_segments(a)));
        SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, a->arrivals, arrival_count(instance)));
    }
    return spt_reserve_values(instance, matrix->nnz, SPT_IN_CSR_ORDER);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_segments_spmm *a = instance->state;
    SPT_TRY(SPT_FILL(instance->device, a->arrivals, 0, arrival_count(instance)));
    return spt_segments_prepare(instance, matrix);
}
#endif

/* One group adds up all of a row's partial sums. */
static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    return spt_safe_with_groups(f, LENGTH, 1);
}

const spt_kernel spt_csr_segments_spmm_cuda = {
    .name = "csr_segments",
    .format = "csr",
    .summary = "a group for each segment of a row, in an order that shares rows of B",
    .op = SPT_SPMM,
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR,
    .axes = {SPT_LEVELS_AXIS, SPT_WINDOW_AXIS, SPT_AXIS("slab", 0, 0, 128, 256), SPT_SPMM_AXES},
    .sweep = SPT_SWEEP("", "levels=6", "levels=6,window=2048,slab=128"),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_segments_spmm), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(spt_segments_spmm_cuda)),
};
