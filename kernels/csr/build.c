#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/csr/csr.h"

spt_status spt_csr_reserve_pattern(spt_instance *instance, const spt_matrix *matrix) {
    spt_csr_layout *csr = instance->state;
    if (instance->borrows_pattern) {
        *csr = (spt_csr_layout){matrix->row_ptr, matrix->col_idx};
    } else {
        SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, csr->row_ptr, matrix->rows + 1));
        SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, csr->col_idx, matrix->nnz));
    }
    return SPT_OK;
}

spt_status spt_csr_analyse(spt_instance *instance, const spt_matrix *matrix) {
    instance->csr = instance->state;
    if (spt_transpose_of(&instance->arguments) == SPT_NO_TRANSPOSE) {
        spt_share_with_spmm(instance, instance->device->kind == SPT_CUDA ? &spt_csr_spmm_cuda
                                                                         : &spt_csr_spmm_cpu);
    }
    SPT_TRY(spt_csr_reserve_pattern(instance, matrix));
    return spt_reserve_values(instance, matrix->nnz, SPT_IN_CSR_ORDER);
}

spt_status spt_csr_prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_csr_layout *csr = instance->state;
    if (instance->borrows_pattern) {
        return SPT_OK;
    }
    SPT_TRY(SPT_COPY(instance->device, csr->row_ptr, matrix->row_ptr, matrix->rows + 1));
    return SPT_COPY(instance->device, csr->col_idx, matrix->col_idx, matrix->nnz);
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    return spt_safe_with_lanes(f, variant->parameters[SPT_CSR_LANES]);
}

const spt_kernel spt_csr_cuda = {
    .name = "csr",
    .format = "csr",
    .op = SPT_SPMV,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN | SPT_KERNEL_FUSES,
    .summary = "a fixed number of lanes for each row",
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .axes = {SPT_AXIS("lanes", 8, 1, 2, 4, 8, 16, 32), SPT_THREADS_AXIS},
    .sweep = SPT_SWEEP("", "lanes=1", "lanes=1,threads=128", "lanes=2", "lanes=4", "lanes=16",
                       "lanes=32", "lanes=32,threads=128"),
    /* Slow on long rows. Only a memory limit that rules out all else gets this far. */
    .offers = SPT_OFFERS({"", .product = 10, .conversion = 4}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_csr_layout), .analyse = spt_csr_analyse,
                  .prepare = spt_csr_prepare, .run = SPT_PRODUCT_RUN(spt_csr_run_cuda)),
};
