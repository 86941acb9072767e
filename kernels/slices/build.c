#include "kernels/codes/gpu_codes.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/slices/loops.h"

enum { DEPTH, WINDOW, THREADS, CODED };

#if SPT_HAVE_CUDA
static spt_status sort_rows(spt_workspace *memory, spt_slices_build *b, int window) {
    const int32_t rows = b->pattern.rows;
    b->window_bits = spt_ceil_log2(window);
    b->step_bits = spt_ceil_log2(b->layout.depth + 1);
    b->windows = (int32_t)spt_ceil_div(rows, window) + 1;
    const int bits = spt_ceil_log2(b->windows) + SLICES_CLASS_BITS + b->step_bits;
    SPT_CHECK(bits <= 31, SPT_ERROR_DECLINED, "%d rows make too many windows of %d", rows, window);
    SPT_TRY(spt_take_pairs(memory, &b->order, rows));
    SPT_TRY(slices_key_row(memory->device, b, rows));
    return spt_sort(memory, &b->order, rows, bits);
}

static spt_status count_lanes(spt_workspace *memory, spt_slices_build *b) {
    spt_device *device = memory->device;
    int32_t unpadded = 0;
    int32_t lanes = 0;
    int32_t long_lanes = 0;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->lane_ptr, b->pattern.rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->window_first, b->windows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->window_lane, b->windows + 1));
    SPT_TRY(slices_count_lanes(device, b, b->pattern.rows));
    SPT_TRY(spt_scan(memory, b->lane_ptr, b->pattern.rows, &unpadded));
    SPT_TRY(slices_find_window(device, b, b->windows + 1));
    spt_give_back(memory, b->order.keys);
    SPT_TRY(slices_pad_window(device, b, b->windows));
    SPT_TRY(spt_scan(memory, b->window_lane, b->windows, &lanes));
    SPT_CHECK(spt_max(unpadded, lanes) <= SPT_MAX_SIZE, SPT_ERROR_DECLINED,
              "a depth of %d needs more than %d lanes", b->layout.depth, SPT_MAX_SIZE);
    SPT_TRY(SPT_READ(device, long_lanes, b->window_lane + 1));
    b->layout.count = lanes / SPT_SLICE_LANES;
    b->layout.long_blocks = long_lanes / b->layout.threads;
    return SPT_OK;
}

static int64_t all_lanes(const spt_slices_build *b) {
    return (int64_t)b->layout.count * SPT_SLICE_LANES;
}

static spt_status assign_lanes(spt_workspace *memory, spt_slices_build *b) {
    spt_slices_layout *a = &b->layout;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, a->slices, a->count));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, a->lanes, all_lanes(b)));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->spans, a->long_blocks));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->lane_entry, all_lanes(b)));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->lane_steps, all_lanes(b)));
    SPT_TRY(spt_take_counters(memory, &b->step_ptr, a->count + 1));
    SPT_TRY(slices_assign_lane(memory->device, b, all_lanes(b)));
    spt_give_back(memory, b->order.items);
    spt_give_back(memory, b->lane_ptr);
    spt_give_back(memory, b->window_first);
    return SPT_OK;
}

static spt_status find_ranges(spt_workspace *memory, spt_slices_build *b, int32_t *high_steps) {
    spt_slices_layout *a = &b->layout;
    a->base_shift = (int)spt_max(spt_ceil_log2(b->pattern.cols) - 16, 0);
    SPT_TRY(spt_take_counters(memory, &b->ranges, (int64_t)a->count * SLICES_RANGES));
    for (b->range = 0; b->range < SLICES_RANGES; b->range++) {
        SPT_TRY(slices_find_range(memory->device, b, all_lanes(b)));
    }
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->high_ptr, a->count + 1));
    SPT_TRY(slices_size_high(memory->device, b, a->count));
    return spt_scan(memory, b->high_ptr, a->count, high_steps);
}

spt_status spt_slices_assign(spt_workspace *memory, spt_slices_build *build, int window) {
    SPT_TRY(sort_rows(memory, build, window));
    SPT_TRY(count_lanes(memory, build));
    return assign_lanes(memory, build);
}

spt_status spt_slices_analyse(spt_instance *instance, spt_slices_build *build, int window) {
    spt_slices_layout *a = &build->layout;
    spt_workspace *memory = &instance->memory;
    int32_t high_steps = 0;
    SPT_TRY(spt_slices_assign(memory, build, window));
    spt_keep(memory, a->slices);
    spt_keep(memory, a->lanes);
    spt_give_back(memory, build->window_lane);
    SPT_TRY(find_ranges(memory, build, &high_steps));
    SPT_TRY(spt_scan(memory, build->step_ptr, a->count, &build->steps));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->bases, (int64_t)a->count * SPT_SLICE_BASES));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->low, (int64_t)build->steps * SPT_SLICE_LANES));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->high, (int64_t)high_steps * SPT_SLICE_LANES));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->arrivals, a->long_blocks));
    return spt_reserve_sums(instance, &a->parts, (int64_t)a->long_blocks * a->edge);
}

spt_status spt_slices_prepare(spt_instance *instance, spt_slices_build *build, int32_t *slot_of) {
    build->slot_of = slot_of;
    SPT_TRY(SPT_FILL(instance->device, build->layout.arrivals, 0, build->layout.long_blocks));
    SPT_TRY(slices_describe(instance->device, build, build->layout.count));
    return slices_place_lane(instance->device, build, all_lanes(build));
}

typedef struct slices_state {
    spt_slices_build build;
    spt_gpu_codes codes;
} slices_state;

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    slices_state *s = instance->state;
    spt_slices_build *b = &s->build;
    const int *parameters = instance->variant.parameters;
    b->pattern = spt_pattern_of(matrix);
    b->layout.edge = 1;
    b->layout.depth = parameters[DEPTH];
    b->layout.threads = parameters[THREADS];
    SPT_TRY(spt_gpu_codes_analyse(instance, matrix, true, &s->codes));
    SPT_TRY(spt_slices_analyse(instance, b, parameters[WINDOW]));
    SPT_TRY(spt_reserve_values(instance, (int64_t)b->steps * SPT_SLICE_LANES, SPT_MAPPED));
    return spt_gpu_codes_reserve(instance, &s->codes);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    slices_state *s = instance->state;
    SPT_TRY(spt_slices_prepare(instance, &s->build, instance->values.slot_of));
    SPT_TRY(spt_gpu_codes_prepare(instance, &s->codes));
    return spt_prepare_values(instance, matrix);
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    return spt_gpu_codes_run(instance, operands, spt_slices_run_cuda);
}
#endif

static bool rests_on_values(const int *parameters) { return parameters[CODED] != 0; }

static bool is_small(const spt_features *f) { return !spt_is_large(f); }

static bool has_long_rows(const spt_features *f) { return spt_is_large(f) && f->row_mean >= 512; }

/* Larger blocks let fewer of the long rows be shared between blocks. */
static bool is_small_and_skewed(const spt_features *f) { return is_small(f) && f->row_max > 1024; }

/* The fewer the entries, the fewer each lane and each block should take. */
static bool is_tiny(const spt_features *f) { return f->nnz <= 420000 && is_small(f); }

static bool is_middling(const spt_features *f) {
    return f->cache_load >= 0.2 && f->row_mean >= 1 && is_small(f);
}

static bool suits_codes(const spt_features *f) {
    return spt_gains_by_codes(f) || spt_has_factors(f);
}

static bool has_long_coded_rows(const spt_features *f) {
    return has_long_rows(f) && suits_codes(f);
}

static bool has_short_coded_rows(const spt_features *f) {
    return !has_long_rows(f) && suits_codes(f);
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    SPT_CHECK(!spt_is_large(f) || !spt_gathers_from_memory(f), SPT_ERROR_DECLINED,
              "unsafe: nearly every entry would wait for x from memory");
    return SPT_OK;
}

const spt_kernel spt_slices_cuda = {
    .name = "slices",
    .format = "slices",
    .summary = "sorted slices with lanes for each row by its length, and 16-bit columns",
    .op = SPT_SPMV,
    .device = SPT_CUDA,
    .flags = SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_FUSES,
    .axes = {SPT_AXIS("depth", 32, 2, 4, 8, 16, 32, 64, 128),
             SPT_AXIS("window", 1024, 32, 256, 1024, 4096), SPT_AXIS("threads", 256, 128, 256, 512),
             SPT_GPU_CODED_AXIS},
    .rests_on_values = rests_on_values,
    .sweep = SPT_SWEEP("", "depth=128", "window=4096", "window=256", "depth=16",
                       "depth=16,window=32", "depth=16,window=256,threads=512", "depth=8,window=32",
                       "depth=8,window=32,threads=128", "depth=8,window=256",
                       "depth=8,window=256,threads=512", "depth=4,window=256",
                       "depth=4,window=32,threads=128", "depth=2,window=256,threads=512", "coded=1",
                       "window=256,coded=1", "depth=128,coded=1"),
    .offers = SPT_OFFERS(
        {"depth=8,window=256,threads=512", is_small_and_skewed, .product = 0.64, .conversion = 100},
        {"depth=16,window=256,threads=512", is_middling, .product = 0.642, .conversion = 100},
        {"depth=8,window=32,threads=128", is_tiny, .product = 0.645, .conversion = 100},
        {"depth=8,window=256", is_small, .product = 0.65, .conversion = 100},
        {"depth=128", has_long_rows, .product = 0.75, .conversion = 15},
        {"", spt_is_large, .product = 0.78, .conversion = 15},
        {"depth=128,coded=1", has_long_coded_rows, .product = 0.635, .conversion = 20},
        {"window=256,coded=1", has_short_coded_rows, .product = 0.64, .conversion = 20}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(slices_state), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(run)),
};
