#include "kernels/codes/sample.h"
#include "kernels/common/offers.h"
#include "kernels/common/values.h"
#include "kernels/sbcsr/tiles_loops.h"

enum { BLOCKSIZE, DEPTH, WINDOW, THREADS };

#if SPT_HAVE_CUDA
static spt_status list_upper(spt_workspace *memory, sbcsr_build *b) {
    const spt_pattern *blocks = &b->found.blocks;
    spt_pattern *upper = &b->slices.pattern;
    int32_t lacks_image = 0;
    *upper = (spt_pattern){.rows = blocks->rows, .cols = blocks->cols};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->upper_ptr, blocks->rows + 1));
    SPT_TRY(sbcsr_count_upper(memory->device, b, blocks->rows));
    SPT_TRY(spt_scan(memory, b->upper_ptr, blocks->rows, &upper->nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->upper_cols, upper->nnz));
    SPT_TRY(spt_take_pairs(memory, &b->order, upper->nnz));
    SPT_TRY(spt_take_counters(memory, &b->answer, 1));
    SPT_TRY(sbcsr_list_upper(memory->device, b, blocks->nnz));
    SPT_TRY(SPT_READ(memory->device, lacks_image, b->answer));
    SPT_CHECK(!lacks_image, SPT_ERROR_DECLINED, "the pattern of the blocks is not symmetric");
    spt_give_back(memory, blocks->row_ptr);
    spt_give_back(memory, blocks->col_idx);
    upper->row_ptr = b->upper_ptr;
    upper->col_idx = b->upper_cols;
    return SPT_OK;
}

static spt_status find_halos(spt_instance *instance, sbcsr_build *b) {
    spt_workspace *memory = &instance->memory;
    spt_sbcsr_tiles *a = &b->layout;
    const spt_pattern *upper = &b->slices.pattern;
    int32_t halos = 0;
    int32_t largest = 0;
    SPT_TRY(spt_sort(memory, &b->order, upper->nnz, spt_ceil_log2(upper->cols)));
    SPT_TRY(sbcsr_key_by_tile(memory->device, b, upper->nnz));
    SPT_TRY(spt_sort(memory, &b->order, upper->nnz, spt_ceil_log2(a->count)));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->halo_rank, upper->nnz + 1));
    SPT_TRY(sbcsr_mark_halo(memory->device, b, upper->nnz));
    SPT_TRY(spt_scan(memory, b->halo_rank, upper->nnz, &halos));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->halo_ptr, a->count + 1));
    SPT_TRY(sbcsr_point_halo(memory->device, b, a->count + 1));
    SPT_TRY(SPT_READ(memory->device, largest, b->answer));
    a->widest = a->height + largest;
    const int64_t column_bytes = 2 * spt_value_bytes(instance->types.compute) * a->edge;
    SPT_CHECK(
        a->widest <= spt_min(instance->device->shared_bytes / column_bytes, SPT_TILE_NO_IMAGE),
        SPT_ERROR_DECLINED, "%d block rows reach %d block columns, too many for shared memory",
        a->height, a->widest);
    const int32_t mean = a->height + halos / a->count;
    SPT_CHECK(a->widest * column_bytes <= instance->device->shared_bytes / 4 ||
                  a->widest <= 2 * mean,
              SPT_ERROR_DECLINED,
              "every tile would take the shared memory of %d block columns, though most reach %d",
              a->widest, mean);
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->halo, halos));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->place_of, upper->nnz));
    SPT_TRY(sbcsr_name_column(memory->device, b, upper->nnz));
    spt_give_back(memory, b->order.keys);
    spt_give_back(memory, b->order.items);
    spt_give_back(memory, b->halo_rank);
    return SPT_OK;
}

static spt_status cut_into_slices(spt_workspace *memory, sbcsr_build *b) {
    spt_slices_build *s = &b->slices;
    spt_sbcsr_tiles *a = &b->layout;
    SPT_TRY(spt_slices_assign(memory, s, a->height));
    SPT_CHECK(s->layout.long_blocks == 0, SPT_ERROR_DECLINED,
              "a block row has more than %d blocks above the diagonal",
              SPT_SLICE_LANES * s->layout.depth);
    spt_give_back(memory, s->layout.slices);
    spt_keep(memory, s->layout.lanes);
    spt_keep(memory, s->window_lane);
    spt_keep(memory, s->step_ptr);
    a->first_lane = s->window_lane + 1;
    a->step_ptr = s->step_ptr;
    a->lanes = s->layout.lanes;
    return spt_scan(memory, s->step_ptr, s->layout.count, &s->steps);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    sbcsr_build *b = instance->state;
    spt_sbcsr_tiles *a = &b->layout;
    spt_workspace *memory = &instance->memory;
    const int *parameters = instance->variant.parameters;
    SPT_TRY(spt_check_symmetric(instance, matrix));
    SPT_TRY(spt_blocks_analyse(memory, matrix, &b->found, parameters[BLOCKSIZE]));
    a->edge = b->found.edge;
    a->shift = b->found.shift;
    a->height = parameters[WINDOW];
    a->count = (int32_t)spt_ceil_div(b->found.blocks.rows, a->height);
    a->threads = b->slices.layout.threads = parameters[THREADS];
    b->slices.layout.depth = parameters[DEPTH];
    SPT_TRY(list_upper(memory, b));
    SPT_TRY(find_halos(instance, b));
    SPT_TRY(cut_into_slices(memory, b));
    const int64_t places = (int64_t)b->slices.steps * SPT_SLICE_LANES;
    const int64_t slots = places * a->edge * a->edge;
    SPT_TRY(spt_compress_on_gpu(instance, spt_sbcsr_tiles_check_symmetry_cuda, a));
    SPT_TRY(spt_reserve_values(instance, 2 * slots, spt_order_for(&b->found.entries)));
    SPT_TRY(spt_triangle_reserve(instance, 0, slots, &a->upper));
    return SPT_RESERVE(memory, SPT_KEPT, a->columns, places);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    sbcsr_build *b = instance->state;
    b->slot_of = instance->values.slot_of;
    SPT_TRY(spt_sbcsr_tiles_allow_cuda(instance));
    SPT_TRY(
        sbcsr_place_lane(instance->device, b, (int64_t)b->slices.layout.count * SPT_SLICE_LANES));
    SPT_TRY(sbcsr_map_entry(instance->device, b, matrix->nnz));
    return spt_prepare_values(instance, matrix);
}
#endif

static bool rests_on_values(const int *parameters) {
    (void)parameters;
    return true;
}

static spt_status check_safe(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    return spt_safe_with_blocks(f);
}

/* The largest whose blocks are dense, or 0. */
static int dense_edge(const spt_features *f) {
    int edge = SPT_LAST_EDGE;
    while (edge >= SPT_FIRST_EDGE && f->block_fill[edge - SPT_FIRST_EDGE] < 0.9) {
        edge--;
    }
    return edge >= SPT_FIRST_EDGE ? edge : 0;
}

/* Neighbouring blocks must share lines of x, or a tile would reach too many columns. The smallest
 * blocks save too little to pay for their atomic sums. */
static bool suits(const spt_features *f) {
    const int edge = dense_edge(f);
    return f->values.is_symmetric && f->nnz >= 8000000 && edge * f->value_bytes >= 12 &&
           f->group_lines * edge * edge <= 0.7 && f->row_max <= (int64_t)128 * edge;
}

/* Which leave shared memory room for taller tiles. */
static bool has_small_blocks(const spt_features *f) {
    return suits(f) && dense_edge(f) * f->value_bytes <= 12 && f->row_mean >= 30;
}

/* A tile waits for its longest lane. */
static bool has_uneven_rows(const spt_features *f) {
    return suits(f) && !has_small_blocks(f) && f->group_slots > 1.5;
}

static bool has_even_rows(const spt_features *f) {
    return suits(f) && !has_small_blocks(f) && !has_uneven_rows(f);
}

const spt_kernel spt_sbcsr_cuda = {
    .name = "sbcsr",
    .format = "bcsr",
    .summary = "the upper blocks of a symmetric or Hermitian matrix, with sums in shared memory",
    .op = SPT_SPMV,
    .device = SPT_CUDA,
    .axes = {SPT_AXIS("blocksize", 0, 0, 2, 3, 4, 5, 6, 7, 8), SPT_AXIS("depth", 16, 4, 8, 16, 32),
             SPT_AXIS("window", 128, 64, 128, 256, 512), SPT_AXIS("threads", 128, 128, 256, 512)},
    .rests_on_values = rests_on_values,
    .sweep = SPT_SWEEP("", "depth=4", "depth=8", "window=64", "window=256"),
    .offers = SPT_OFFERS({"window=256", has_small_blocks, .product = 0.49, .conversion = 45},
                         {"depth=4", has_uneven_rows, .product = 0.49, .conversion = 45},
                         {"", has_even_rows, .product = 0.49, .conversion = 45}),
    .check_safe = check_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(sbcsr_build), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(spt_sbcsr_tiles_run_cuda)),
};
