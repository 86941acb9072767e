#include "kernels/codes/gpu_codes.h"
#include "kernels/common/offers.h"
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/panels/loops.h"

enum { KIB, THREADS, CODED };

typedef struct panels_state {
    panels_build build;
    spt_gpu_codes codes;
} panels_state;

enum { SHARED_BYTES_OF_SYSTEM = 1024, MIN_CHUNKS_PER_BLOCK = 8 };

/* A shorter row touches too little of x to be worth cutting its panel for. */
enum { SHORTEST_HEAVY_ROW = 4096 };

#if SPT_HAVE_CUDA
/* Panels as tall as the accumulators allow, since gathers share more lines in a taller one. With
 * about one for each block or more, a whole number for each block spares most of the cuts. */
static void choose_shape(const spt_instance *instance, spt_panels_layout *a) {
    const int *parameters = instance->variant.parameters;
    const spt_device *device = instance->device;
    const int64_t bytes = spt_min((int64_t)parameters[KIB] << 10, device->shared_bytes);
    const int64_t tallest =
        spt_min(bytes / spt_value_bytes(instance->types.compute), SPT_PANEL_NOTHING) / 32 * 32 -
        SPT_PANEL_SPARES - SPT_PANEL_SINKS;
    const int max_threads = SPT_PANEL_THREADS(spt_value_bytes(instance->types.compute));
    const int64_t resident =
        spt_min(spt_ceil_div(max_threads, parameters[THREADS]),
                (device->shared_bytes + SHARED_BYTES_OF_SYSTEM) / (bytes + SHARED_BYTES_OF_SYSTEM));
    const int64_t chunks = spt_ceil_div((int64_t)instance->nnz + instance->rows, SPT_PANEL_CHUNK);
    a->threads = (int)spt_min(parameters[THREADS], max_threads);
    a->blocks =
        (int32_t)spt_min(device->processors * resident, spt_ceil_div(chunks, MIN_CHUNKS_PER_BLOCK));
    int64_t panels = spt_ceil_div(instance->rows, tallest);
    if (3 * panels > 2 * (int64_t)a->blocks) {
        panels = spt_round_up(panels, a->blocks);
    }
    a->height = (int32_t)spt_ceil_div(instance->rows, panels);
    a->first_spare = (int32_t)spt_round_up(a->height, 32);
    a->accumulators =
        (int32_t)spt_max(a->first_spare + SPT_PANEL_SPARES, SPT_PANEL_HEAVY_SUMS) + SPT_PANEL_SINKS;
    a->accumulator_bits = spt_ceil_log2(a->accumulators);
    a->panels = (int32_t)spt_ceil_div(instance->rows, a->height);
}

static spt_status sort_entries(spt_workspace *memory, panels_build *b) {
    const int panel_bits = spt_ceil_log2(b->layout.panels + 1);
    const int col_bits = spt_ceil_log2(b->pattern.cols);
    b->key_bits = (int)spt_min(col_bits, 31 - panel_bits);
    b->key_shift = col_bits - b->key_bits;
    SPT_TRY(spt_pattern_index(memory, &b->pattern));
    SPT_TRY(spt_take_pairs(memory, &b->order, b->pattern.nnz));
    SPT_TRY(panels_key_entry(memory->device, b, b->pattern.nnz));
    return spt_sort(memory, &b->order, b->pattern.nnz, panel_bits + b->key_bits);
}

static spt_status measure_chunks(spt_workspace *memory, panels_build *b) {
    spt_panels_layout *a = &b->layout;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->entry_ptr, a->panels + 2));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->chunk_ptr, a->panels + 2));
    SPT_TRY(panels_find_entries(memory->device, b, a->panels + 2));
    SPT_TRY(panels_count_chunks(memory->device, b, a->panels + 1));
    SPT_TRY(spt_scan(memory, a->chunk_ptr, a->panels + 1, &b->chunks));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->chunks, b->chunks));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->span, b->chunks));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->cost_ptr, b->chunks + 1));
    SPT_TRY(panels_measure_chunk(memory->device, b, b->chunks));
    spt_give_back(memory, b->order.keys);
    return spt_scan(memory, b->cost_ptr, b->chunks, NULL);
}

/* A wide chunk costs 2 more bytes an entry and a load that has to wait, so 24 bits must serve three
 * chunks in four, and with a wide chunk's 16 they must reach every column. */
static spt_status choose_words(spt_workspace *memory, panels_build *b, int32_t *wide) {
    spt_panels_layout *a = &b->layout;
    const bool reaches = spt_ceil_log2(b->pattern.cols) <= 24 - a->accumulator_bits + 16;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->high_ptr, b->chunks + 1));
    for (a->lane_words = reaches ? 3 : 4;; a->lane_words++) {
        SPT_TRY(panels_mark_wide(memory->device, b, b->chunks));
        SPT_TRY(spt_scan(memory, b->high_ptr, b->chunks, wide));
        if (a->lane_words == 4 || *wide <= b->chunks / 4) {
            return SPT_OK;
        }
    }
}

static spt_status deal_accumulators(spt_workspace *memory, panels_build *b) {
    const int32_t rows = b->pattern.rows;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, b->layout.cut_ptr, b->layout.panels + 1));
    SPT_TRY(SPT_FILL(memory->device, b->layout.cut_ptr, 0, b->layout.panels));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->spare_ptr, rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, b->heavy_ptr, rows + 1));
    SPT_TRY(panels_count_spares(memory->device, b, rows));
    SPT_TRY(spt_scan(memory, b->spare_ptr, rows, NULL));
    return spt_scan(memory, b->heavy_ptr, rows, NULL);
}

static spt_status check_crowding(spt_workspace *memory, panels_build *b) {
    enum { HARMLESS_CHUNKS = 256, HARMLESS_DIVISOR = 16 };
    int32_t crowded = 0;
    SPT_TRY(spt_take_counters(memory, &b->crowded, 1));
    SPT_TRY(panels_count_crowded(memory->device, b, b->chunks));
    SPT_TRY(SPT_READ(memory->device, crowded, b->crowded));
    SPT_CHECK(crowded <= spt_max(b->chunks / HARMLESS_DIVISOR, HARMLESS_CHUNKS), SPT_ERROR_DECLINED,
              "rows have ranges of columns to themselves, so in %d of %d chunks a warp would add "
              "to one sum",
              crowded, b->chunks);
    return SPT_OK;
}

static spt_status cut_into_blocks(spt_workspace *memory, panels_build *b) {
    spt_panels_layout *a = &b->layout;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->block_chunk, a->blocks + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, a->block_panel, a->blocks + 1));
    SPT_TRY(panels_cut(memory->device, b, a->blocks + 1));
    return spt_scan(memory, b->layout.cut_ptr, a->panels, &a->cut_panels);
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    panels_state *s = instance->state;
    panels_build *b = &s->build;
    spt_panels_layout *a = &b->layout;
    spt_workspace *memory = &instance->memory;
    int32_t wide = 0;
    b->pattern = spt_pattern_of(matrix);
    b->value_bytes = (int)spt_value_bytes(instance->types.vector);
    b->heavy_length =
        (int32_t)spt_max(matrix->nnz / (SPT_PANEL_HEAVY_SUMS / 2), SHORTEST_HEAVY_ROW);
    choose_shape(instance, a);
    SPT_TRY(spt_gpu_codes_analyse(instance, matrix, true, &s->codes));
    SPT_TRY(sort_entries(memory, b));
    SPT_TRY(measure_chunks(memory, b));
    SPT_TRY(choose_words(memory, b, &wide));
    SPT_TRY(deal_accumulators(memory, b));
    SPT_TRY(check_crowding(memory, b));
    SPT_TRY(cut_into_blocks(memory, b));
    const int64_t slots = (int64_t)b->chunks * SPT_PANEL_CHUNK;
    SPT_TRY(spt_reserve_values(instance, slots, SPT_GATHERED));
    SPT_TRY(spt_gpu_codes_reserve(instance, &s->codes));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->words, slots / 4 * a->lane_words));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->high, (int64_t)wide * SPT_PANEL_CHUNK));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->spare_row, (int64_t)a->panels * SPT_PANEL_SPARES));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, a->heavy_row, SPT_PANEL_HEAVY_SUMS));
    return SPT_RESERVE(memory, SPT_KEPT, a->cut_panel, a->cut_panels);
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    panels_state *s = instance->state;
    panels_build *b = &s->build;
    const spt_panels_layout *a = &b->layout;
    spt_device *device = instance->device;
    b->entry_of = instance->values.entry_of;
    SPT_TRY(spt_panels_allow_cuda(instance));
    SPT_TRY(SPT_FILL(device, a->spare_row, 0xff, (int64_t)a->panels * SPT_PANEL_SPARES));
    SPT_TRY(SPT_FILL(device, a->heavy_row, 0xff, SPT_PANEL_HEAVY_SUMS));
    SPT_TRY(panels_name_spares(device, b, matrix->rows));
    SPT_TRY(panels_list_cut(device, b, a->panels));
    SPT_TRY(spt_panels_place_cuda(device, b, instance->types.compute));
    return spt_gpu_codes_prepare(instance, &s->codes);
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    return spt_gpu_codes_run(instance, operands, spt_panels_run_cuda);
}
#endif

static bool rests_on_values(const int *parameters) { return parameters[CODED] != 0; }

/* Most entries need a sector of x to themselves, and x does not fit in L1. */
static bool is_scattered(const spt_features *f) {
    return f->nnz >= 2000000 && f->group_sectors >= 0.6 && f->cols > 32768;
}

/* 32 KiB would hold too few rows of the widest values. */
static bool needs_tall_panels(const spt_features *f) {
    return f->group_span_bits > 17 || f->value_bytes > 8;
}

static bool is_large_and_scattered_far(const spt_features *f) {
    return is_scattered(f) && f->nnz >= 4000000 && needs_tall_panels(f);
}

static bool is_scattered_far(const spt_features *f) {
    return is_scattered(f) && f->group_span_bits > 14;
}

/* Taller panels pass over x fewer times. */
static bool has_x_in_memory(const spt_features *f) {
    return is_large_and_scattered_far(f) && spt_gathers_from_memory(f);
}

/* Columns near the diagonal share lines even in a short panel. */
static bool is_scattered_nearby(const spt_features *f) {
    return is_scattered(f) && f->nnz >= 4000000 && !needs_tall_panels(f);
}

static bool has_cheap_codes(const spt_features *f) {
    return f->values.gain_bytes >= SPT_CLEAR_GAIN_BYTES || spt_has_factors(f);
}

static bool is_coded_nearby(const spt_features *f) {
    return is_scattered_nearby(f) && has_cheap_codes(f);
}

static bool is_coded_far(const spt_features *f) {
    return is_large_and_scattered_far(f) && has_cheap_codes(f);
}

const spt_kernel spt_panels_cuda = {
    .name = "panels",
    .format = "panels",
    .summary = "row panels sorted by column, with their sums in `kib` KiB of shared memory",
    .op = SPT_SPMV,
    .device = SPT_CUDA,
    .axes = {SPT_AXIS("kib", 128, 32, 64, 96, 128, 192), SPT_AXIS("threads", 1024, 256, 512, 1024),
             SPT_GPU_CODED_AXIS},
    .rests_on_values = rests_on_values,
    .sweep = SPT_SWEEP("", "kib=64,threads=512", "kib=32,threads=512", "kib=64", "kib=192",
                       "coded=1", "kib=32,threads=512,coded=1"),
    .offers = SPT_OFFERS(
        {"kib=32,threads=512", is_scattered_nearby, .product = 0.61, .conversion = 25},
        {"kib=192", has_x_in_memory, .product = 0.615, .conversion = 25},
        {"", is_large_and_scattered_far, .product = 0.62, .conversion = 25},
        {"kib=64", is_scattered_far, .product = 0.63, .conversion = 25},
        {"kib=32,threads=512,coded=1", is_coded_nearby, .product = 0.52, .conversion = 30},
        {"coded=1", is_coded_far, .product = 0.55, .conversion = 30}),
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(panels_state), .analyse = analyse, .prepare = prepare,
                  .run = SPT_PRODUCT_RUN(run)),
};
