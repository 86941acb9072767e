#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/mma/loops.h"
#include "kernels/segments/offers.h"

enum {
    /* SpMM splits no row, and a longer one would keep the card waiting for its warp. */
    MAX_ROW = 1024,
    /* With more slots for each entry than these, the kernels on segments are as fast. */
    MAX_SPMM_SLOTS = 6,
    MAX_SDDMM_SLOTS = 9,
    /* So many cost no more than a launch. */
    FREE_SLOTS = 1 << 17
};

#if SPT_HAVE_CUDA
static int64_t slots_of(const spt_mma *a) { return (int64_t)a->steps * SPT_MMA_SLOTS; }

/* Declines after one pass over the pattern if the tiles are too sparse. */
static spt_status analyse_tiles(spt_instance *instance, const spt_matrix *matrix, int max_slots) {
    spt_mma *a = instance->state;
    spt_workspace *memory = &instance->memory;
    SPT_TRY(spt_mma_check_device());
    SPT_TRY(spt_segments_analyse(instance, matrix));
    spt_give_back(memory, a->segments.offsets);
    a->tiles = (int32_t)spt_ceil_div(a->segments.count, SPT_MMA_EDGE);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->step_ptr, a->tiles + 1));
    SPT_TRY(mma_merge_rows(instance->device, a, a->tiles));
    SPT_TRY(spt_scan(memory, a->step_ptr, a->tiles, &a->steps));
    SPT_CHECK(slots_of(a) <= (int64_t)max_slots * matrix->nnz + FREE_SLOTS, SPT_ERROR_DECLINED,
              "its tiles need %.1f slots for each entry, and it takes at most %d",
              (double)slots_of(a) / matrix->nnz, max_slots);
    return SPT_RESERVE(memory, SPT_KEPT, a->col_idx, slots_of(a) / SPT_MMA_EDGE);
}

static spt_status fill_tiles(const spt_instance *instance) {
    spt_mma *a = instance->state;
    a->slot_of = instance->values.slot_of;
    SPT_TRY(SPT_FILL(instance->device, a->col_idx, 0xff, slots_of(a) / SPT_MMA_EDGE));
    return mma_merge_rows(instance->device, a, a->tiles);
}

static spt_status analyse_spmm(spt_instance *instance, const spt_matrix *matrix) {
    spt_mma *a = instance->state;
    a->segments = (spt_segments){.length = MAX_ROW, .has_empty = true};
    SPT_TRY(analyse_tiles(instance, matrix, MAX_SPMM_SLOTS));
    SPT_CHECK(a->segments.count == matrix->rows, SPT_ERROR_DECLINED,
              "a row has more than %d entries", MAX_ROW);
    return spt_reserve_values(instance, slots_of(a), SPT_MAPPED);
}

static spt_status prepare_spmm(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_prepare_values(instance, matrix));
    return fill_tiles(instance);
}

/* The CSR is for dense matrices that cannot be read 16 bytes at a time. */
static spt_status analyse_sddmm(spt_instance *instance, const spt_matrix *matrix) {
    spt_mma *a = instance->state;
    a->segments.length = SPT_MMA_NO_ENTRY;
    SPT_TRY(analyse_tiles(instance, matrix, MAX_SDDMM_SLOTS));
    SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, a->places, slots_of(a)));
    return spt_csr_reserve_pattern(instance, matrix);
}

static spt_status prepare_sddmm(spt_instance *instance, const spt_matrix *matrix) {
    const spt_mma *a = instance->state;
    SPT_TRY(spt_csr_prepare(instance, matrix));
    SPT_TRY(SPT_FILL(instance->device, a->places, SPT_MMA_NO_ENTRY, slots_of(a)));
    return fill_tiles(instance);
}
#endif

/* A warp for each tile must fill the card. */
static bool has_tiles_enough(const spt_features *f) {
    return spt_is_half(f->type) && spt_gathers_many_lines(f) && f->width % 8 == 0 &&
           f->rows >= 50000 && f->row_max <= MAX_ROW;
}

static bool has_dense_tiles(const spt_features *f) {
    return has_tiles_enough(f) && spt_shares_columns(f);
}

/* A mesh's clustered tiles have about 7 slots for each entry if its rows have 14 entries, and fewer
 * if they are longer. */
static bool may_cluster_for_sddmm(const spt_features *f) {
    return has_tiles_enough(f) && spt_suits_even_clusters(f) && f->row_mean >= 10;
}

static bool may_cluster_for_spmm(const spt_features *f) {
    return may_cluster_for_sddmm(f) && f->row_mean >= 24;
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    return spt_safe_with_groups(f, 1, 1);
}

#define MMA_KERNEL                                                                                 \
    .name = "mma", .format = "mma", .device = SPT_CUDA, .types = SPT_TYPE_LIST(SPT_HALF_TYPES),    \
    .summary = "dense tiles of 16 rows by their own columns, on the tensor cores",                 \
    .flags = SPT_KERNEL_DETERMINISTIC, .axes = {SPT_LEVELS_AXIS},                                  \
    .sweep = SPT_SWEEP("", "levels=6"), .check_safe = check_safe, .state_bytes = sizeof(spt_mma)

const spt_kernel spt_mma_spmm_cuda = {
    MMA_KERNEL,
    .op = SPT_SPMM,
    .offers = SPT_OFFERS({"levels=6", may_cluster_for_spmm, .product = 0.3, .conversion = 23},
                         {"", has_dense_tiles, .product = 0.4, .conversion = 19}),
    SPT_WITH_CUDA(.analyse = analyse_spmm, .prepare = prepare_spmm,
                  .run = SPT_PRODUCT_RUN(spt_mma_multiply_cuda)),
};

const spt_kernel spt_mma_sddmm_cuda = {
    MMA_KERNEL,
    .op = SPT_SDDMM,
    .offers = SPT_OFFERS({"levels=6", may_cluster_for_sddmm, .product = 0.35, .conversion = 7},
                         {"", has_dense_tiles, .product = 0.4, .conversion = 3}),
    SPT_WITH_CUDA(.analyse = analyse_sddmm, .prepare = prepare_sddmm,
                  .run = SPT_SDDMM_RUN(spt_mma_sample_cuda)),
};
