#include "kernels/sddmm/gpu.h"

#include "kernels/common/safety.h"
#include "kernels/segments/offers.h"

enum { LANES, LENGTH, LEVELS, SORT };

#if SPT_HAVE_CUDA
static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_segments *a = instance->state;
    a->length = instance->variant.parameters[LENGTH];
    a->is_sorted = instance->variant.parameters[SORT] != 0;
    SPT_TRY(spt_segments_analyse(instance, matrix));
    return spt_csr_reserve_pattern(instance, matrix);
}

static spt_status run(spt_instance *instance, const spt_sddmm_operands *operands) {
    return spt_sample_segments(instance, operands, instance->variant.parameters[LANES]);
}
#endif

/* The segments in flight then read more of Y than L2 holds, unless they are short. */
static bool overflows_cache(const spt_features *f) {
    return !spt_is_by_columns(f) && spt_dense_row_bytes(f) > 2LL * SPT_GPU_LINE_BYTES &&
           !spt_shares_columns(f);
}

/* With longer ones, a small matrix has too few groups to hide each other's waits, and a skewed
 * one's wait for the longest in their warp. */
static bool suits_short_segments(const spt_features *f) {
    return f->nnz < 500000 || spt_is_skewed(f) || overflows_cache(f);
}

static bool suits_sorting(const spt_features *f) {
    return spt_is_skewed(f) && spt_gathers_many_lines(f) && !overflows_cache(f);
}

const spt_kernel spt_csr_sddmm_cuda = {
    .name = "csr",
    .format = "csr",
    .summary = "a group of up to `lanes` lanes for each `length` entries of a row",
    .op = SPT_SDDMM,
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR | SPT_KERNEL_PLAIN,
    .axes = {SPT_AXIS("lanes", 8, 4, 8, 16), SPT_AXIS("length", 32, 8, 32), SPT_LEVELS_AXIS,
             SPT_AXIS("sort", 0, 0, 1)},
    .sweep = SPT_SWEEP("", "lanes=4", "length=8", "sort=1", "levels=6,sort=1"),
    .offers =
        SPT_OFFERS({"levels=6,sort=1", spt_suits_even_clusters, .product = 0.5, .conversion = 4},
                   {"sort=1", suits_sorting, .product = 0.85, .conversion = 1.3},
                   {"length=8", suits_short_segments, .product = 0.9, .conversion = 1},
                   {"", .product = 1, .conversion = 1}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_segments), .analyse = analyse,
                  .prepare = spt_csr_prepare, .run = SPT_SDDMM_RUN(run)),
};
