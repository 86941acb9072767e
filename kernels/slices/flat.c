#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/slices/flat_loops.h"

enum { DEPTH, THREADS };

#if SPT_HAVE_CUDA
static int64_t all_lanes(const spt_slices_layout *a) {
    return spt_round_up((int64_t)a->count * SPT_SLICE_LANES, a->threads);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    enum { WINDOW = 256, MAX_ROWS = 1 << (32 - SPT_FLAT_CLASS_BITS) };
    spt_flat_build *b = instance->state;
    spt_slices_layout *a = &b->slices.layout;
    spt_workspace *memory = &instance->memory;
    const int *parameters = instance->variant.parameters;
    SPT_CHECK(matrix->rows <= MAX_ROWS, SPT_ERROR_DECLINED, "it takes at most %d rows", MAX_ROWS);
    b->slices.pattern = spt_pattern_of(matrix);
    *a = (spt_slices_layout){.edge = 1, .depth = parameters[DEPTH], .threads = parameters[THREADS]};
    SPT_TRY(spt_slices_assign(memory, &b->slices, WINDOW));
    b->layout.long_blocks = a->long_blocks;
    SPT_TRY(spt_reserve_values(instance, all_lanes(a) * a->depth, SPT_MAPPED));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, b->layout.cols, instance->values.slots));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, b->layout.lanes, all_lanes(a)));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->arrivals, a->long_blocks));
    return spt_reserve_sums(instance, &a->parts, a->long_blocks);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    spt_flat_build *b = instance->state;
    const spt_slices_layout *a = &b->slices.layout;
    b->slices.slot_of = instance->values.slot_of;
    SPT_TRY(SPT_FILL(instance->device, a->arrivals, 0, a->long_blocks));
    SPT_TRY(flat_place_lane(instance->device, b, all_lanes(a)));
    return spt_prepare_values(instance, matrix);
}
#endif

/* Past this, its padding and its wider columns cost more than the wait. */
static bool is_small(const spt_features *f) { return f->nnz + f->rows <= 1800000; }

/* A row that two blocks of threads share makes the product half as long again. */
static bool needs_large_blocks(const spt_features *f) {
    return is_small(f) && f->row_max > 1024 && f->row_max <= 2048;
}

static bool needs_largest_blocks(const spt_features *f) {
    return is_small(f) && f->row_max > 2048 && f->row_max <= 4096;
}

static bool has_deep_rows(const spt_features *f) {
    return is_small(f) && f->nnz >= 280000 && f->row_mean >= 12;
}

static bool has_shallow_rows(const spt_features *f) { return is_small(f) && f->row_mean <= 2.5; }

const spt_kernel spt_flat_slices_cuda = {
    .name = "flat_slices",
    .format = "flat_slices",
    .summary = "slices of one depth with whole columns, which spare a small matrix one wait",
    .op = SPT_SPMV,
    .device = SPT_CUDA,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_AXIS("depth", 4, 2, 4, 8), SPT_AXIS("threads", 256, 128, 256, 512)},
    .sweep = SPT_SWEEP("", "threads=512", "depth=2,threads=512", "depth=8", "depth=8,threads=128",
                       "depth=8,threads=512"),
    .offers = SPT_OFFERS(
        {"depth=8,threads=512", needs_largest_blocks, .product = 0.52, .conversion = 100},
        {"depth=8", has_deep_rows, .product = 0.525, .conversion = 100},
        {"threads=512", needs_large_blocks, .product = 0.53, .conversion = 100},
        {"depth=2,threads=512", has_shallow_rows, .product = 0.535, .conversion = 100},
        {"", is_small, .product = 0.54, .conversion = 100}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_flat_build), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(spt_flat_run_cuda)),
};
