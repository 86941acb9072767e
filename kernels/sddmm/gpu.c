#include "kernels/sddmm/gpu.h"

#include "kernels/common/safety.h"

#if SPT_HAVE_CUDA
static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_segments *a = instance->state;
    a->length = instance->variant.parameters[SPT_SDDMM_LENGTH];
    return spt_segments_analyse(instance, matrix);
}
#endif

/* Its groups would be too few to hide each other's waits. */
static bool is_small(const spt_features *f) { return f->nnz < 500000; }

const spt_kernel spt_csr_sddmm_cuda = {
    .name = "csr",
    .format = "csr",
    .summary = "a group of up to `lanes` lanes for each `length` entries of a row",
    .op = SPT_SDDMM,
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .axes = {SPT_AXIS("lanes", 8, 4, 8, 16, 32), SPT_AXIS("length", 32, 8, 16, 32, 64),
             SPT_LEVELS_AXIS},
    .sweep = SPT_SWEEP("", "lanes=16", "length=8", "levels=6", "lanes=16,levels=6"),
    .offers = SPT_OFFERS({"levels=6", spt_suits_clustering, .product = 0.6, .conversion = 4},
                         {"length=8", is_small, .product = 0.9, .conversion = 1},
                         {"", .product = 1, .conversion = 1}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_segments), .analyse = analyse,
                  .prepare = spt_segments_prepare, .run = SPT_SDDMM_RUN(spt_sddmm_run_cuda)),
};
