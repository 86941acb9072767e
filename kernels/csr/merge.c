#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/csr/merge_loops.h"

#if SPT_HAVE_CUDA
static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_merge_layout *merge = instance->state;
    spt_workspace *memory = &instance->memory;
    const int *parameters = instance->variant.parameters;
    merge->rows = matrix->rows;
    merge->stride = parameters[SPT_MERGE_THREADS] * parameters[SPT_MERGE_ITEMS] - SPT_MERGE_SNAP;
    merge->tiles = (int32_t)spt_ceil_div((int64_t)matrix->nnz + matrix->rows, merge->stride);
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, merge->cuts, merge->tiles + 1));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, merge->arrivals, merge->tiles));
    SPT_TRY(spt_reserve_sums(instance, &merge->parts, 2 * (int64_t)merge->tiles));
    return spt_csr_analyse(instance, matrix);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_merge_layout *merge = instance->state;
    SPT_TRY(spt_csr_prepare(instance, matrix));
    SPT_TRY(SPT_FILL(instance->device, merge->arrivals, 0, merge->tiles));
    return merge_find_cut(instance->device, merge, merge->tiles + 1);
}
#endif

const spt_kernel spt_csr_merge_cuda = {
    .name = "csr_merge",
    .format = "csr",
    .summary = "equal shares of entries and rows for each block, in one launch",
    .op = SPT_SPMV,
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR,
    .axes = {SPT_AXIS("threads", 256, 128, 256), SPT_AXIS("items", 4, 2, 4, 8)},
    .sweep = SPT_SWEEP("", "items=2", "items=8", "threads=128", "threads=128,items=8"),
    .offers = SPT_OFFERS({"", .product = 1, .conversion = 4}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_merge_layout), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(spt_merge_run_cuda)),
};
