#include "kernels/axes.h"
#include "kernels/common/dense.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/segments/offers.h"
#include "kernels/segments/spmm_loops.h"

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

static spt_status reserve_joins(spt_instance *instance) {
    spt_segments_spmm *a = instance->state;
    if (further_segments(a) == 0) {
        spt_give_back(&instance->memory, a->segments.offsets);
        return SPT_OK;
    }
    spt_keep(&instance->memory, a->segments.offsets);
    SPT_TRY(spt_reserve_spmm_sums(instance, &a->sums, 2 * further_segments(a)));
    return SPT_RESERVE(&instance->memory, SPT_KEPT, a->arrivals, arrival_count(instance));
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_segments_spmm *a = instance->state;
    spt_workspace *memory = &instance->memory;
    int32_t slots = 0;
    a->segments = (spt_segments){.length = LENGTH, .has_empty = true, .is_sorted = true};
    a->slab_bytes = spt_variant_parameter(&instance->variant, "slab");
    SPT_TRY(spt_segments_analyse(instance, matrix));
    SPT_TRY(spt_spmm_analyse(instance));
    SPT_TRY(reserve_joins(instance));
    SPT_TRY(SPT_TAKE(memory, spt_for_updates(instance), a->sources, a->segments.count + 1));
    SPT_TRY(segments_pad(instance->device, a, a->segments.count));
    SPT_TRY(spt_scan(memory, a->sources, a->segments.count, &slots));
    SPT_TRY(spt_reserve_values(instance, slots, SPT_IN_CSR_ORDER));
    return SPT_RESERVE(memory, SPT_KEPT, a->col_idx, slots);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_segments_spmm *a = instance->state;
    SPT_TRY(SPT_FILL(instance->device, a->arrivals, 0, arrival_count(instance)));
    SPT_TRY(segments_move(instance->device, a, a->segments.count));
    return spt_segments_copy_cuda(instance, a->col_idx, matrix->col_idx, sizeof *a->col_idx, -1);
}

static spt_status update_values(spt_instance *instance, const void *values) {
    return spt_segments_copy_cuda(instance, instance->values.array, values,
                                  spt_value_bytes(instance->types.storage), 0);
}
#endif

/* Adding up the longest row's sums must take less time than the other rows do. In f64 it gains only
 * on some matrices, so there a profile has to choose it. */
static bool suits(const spt_features *f) {
    return f->value_bytes <= 4 && spt_gathers_many_lines(f) && f->row_mean <= 1024 &&
           64 * f->row_max <= f->nnz;
}

/* Otherwise each load of a group would take half a cache line. Halves ignore `vectors`. */
static bool fills_two_vectors(const spt_features *f) {
    return spt_is_half(f->type) || spt_dense_row_bytes(f) >= 2LL * SPT_GPU_LINE_BYTES;
}

static bool suits_even_clusters(const spt_features *f) {
    return suits(f) && spt_suits_even_clusters(f);
}

static bool suits_wide_even_clusters(const spt_features *f) {
    return suits_even_clusters(f) && fills_two_vectors(f);
}

static bool suits_slabs(const spt_features *f) {
    return suits(f) && spt_is_skewed(f) && spt_dense_row_bytes(f) % SPT_GPU_LINE_BYTES == 0;
}

static bool suits_clustered_slabs(const spt_features *f) {
    return suits_slabs(f) && fills_two_vectors(f) && spt_suits_clustering(f);
}

/* Rows shorter than a quad gain less than their padding costs each update, and skewed ones in f32
 * gain only by slabs. */
static bool suits_own_order(const spt_features *f) {
    return suits(f) && fills_two_vectors(f) && f->row_mean >= SPT_QUAD &&
           (spt_is_half(f->type) || !spt_is_skewed(f));
}

/* One group adds up all of a row's partial sums. */
static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    return spt_safe_with_groups(f, LENGTH, 1);
}

#define REAL_TYPES(F, ...)                                                                         \
    F(f32, F32, F32, F32, __VA_ARGS__)                                                             \
    F(f64, F64, F64, F64, __VA_ARGS__) SPT_HALF_TYPES(F, __VA_ARGS__)

/* On an H100, copying takes about one product more than converting to csr_binned does, and each
 * level of clustering two thirds of one. */
const spt_kernel spt_segments_spmm_cuda = {
    .name = "segments",
    .format = "segments",
    .summary = "a group for each segment of a row, in an order that shares rows of B",
    .op = SPT_SPMM,
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(REAL_TYPES),
    .flags = SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_LEVELS_AXIS, SPT_AXIS("slab", 0, 0, 128, 256), SPT_AXIS("vectors", 1, 1, 2)},
    .sweep = SPT_SWEEP("vectors=2", "slab=128", "levels=6", "levels=6,vectors=2",
                       "levels=6,slab=256,vectors=2"),
    .offers = SPT_OFFERS(
        {"levels=6,vectors=2", suits_wide_even_clusters, .product = 0.45, .conversion = 20},
        {"levels=6", suits_even_clusters, .product = 0.5, .conversion = 20},
        {"levels=6,slab=256,vectors=2", suits_clustered_slabs, .product = 0.8, .conversion = 20},
        {"slab=128", suits_slabs, .product = 0.84, .conversion = 16},
        {"vectors=2", suits_own_order, .product = 0.86, .conversion = 16}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_segments_spmm), .analyse = analyse, .prepare = prepare,
                  .update_values = update_values, .run = SPT_PRODUCT_RUN(spt_segments_run_cuda)),
};
