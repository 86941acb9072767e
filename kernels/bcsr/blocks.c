#include <math.h>

#include "kernels/bcsr/blocks_loops.h"
#include "kernels/common/safety.h"

/* Enough to know the fill to a few percent. */
enum { MAX_SAMPLES = 2048 };

/* A sample costs a CPU as much as a product spends on a few thousand entries, so it starts with
 * fewer. Those are enough if they find full blocks, and no larger ones with so little fill. */
enum { MIN_CPU_SAMPLES = 128, ENTRIES_A_CPU_SAMPLE = 1024 };
static const double close_fill = 1.25;

/* A shift must save more than the sample's noise. */
static const double min_shift_gain = 1.05;

static spt_status sort_entries(spt_workspace *memory, const spt_matrix *matrix,
                               spt_blocks *blocks) {
    *blocks = (spt_blocks){.entries = spt_pattern_of(matrix)};
    SPT_TRY(spt_pattern_index(memory, &blocks->entries));
    return spt_pattern_sort(memory, &blocks->entries);
}

static int32_t all_samples(const spt_matrix *matrix) {
    return (int32_t)spt_min(matrix->nnz, MAX_SAMPLES);
}

static spt_status count_grids(spt_workspace *memory, const spt_blocks *blocks, int32_t samples,
                              spt_grid_counts *counts) {
    spt_device *device = memory->device;
    blocks_search search = {.found = *blocks, .samples = samples};
    spt_grid_counts *sums = NULL;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, search.patches, search.samples));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, sums, 1));
    SPT_TRY(SPT_FILL(device, sums, 0, 1));
    SPT_TRY(blocks_sample(device, &search, search.samples));
    SPT_TRY(spt_grids_count(device, search.patches, search.samples, sums));
    SPT_TRY(SPT_READ(device, *counts, sums));
    spt_give_back(memory, sums);
    spt_give_back(memory, search.patches);
    return SPT_OK;
}

static double fill_on(const spt_grid_counts *counts, int32_t samples, int edge, int shift) {
    return (double)counts->blocks[edge][shift] * edge * edge / SPT_WHOLE_BLOCK / samples;
}

spt_status spt_blocks_estimate(spt_workspace *memory, const spt_matrix *matrix, spt_blocks *blocks,
                               double fill[SPT_LARGEST_EDGE + 1]) {
    spt_grid_counts counts;
    SPT_TRY(sort_entries(memory, matrix, blocks));
    SPT_TRY(count_grids(memory, blocks, all_samples(matrix), &counts));
    for (int edge = 0; edge <= SPT_LARGEST_EDGE; edge++) {
        fill[edge] = fill_on(&counts, all_samples(matrix), edge, 0);
    }
    return SPT_OK;
}

spt_status spt_blocks_find(spt_workspace *memory, spt_blocks *blocks, int edge) {
    const spt_pattern *entries = &blocks->entries;
    spt_pattern found = {.rows = (int32_t)spt_ceil_div(entries->rows + blocks->shift, edge),
                         .cols = (int32_t)spt_ceil_div(entries->cols + blocks->shift, edge)};
    blocks->edge = edge;
    if (memory->device->kind == SPT_CPU) {
        blocks->blocks = found;
        return spt_blocks_merge(memory, blocks);
    }
    blocks_search search = {.found = *blocks};
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, search.leaders, entries->nnz + 1));
    SPT_TRY(blocks_mark_leader(memory->device, &search, entries->nnz));
    SPT_TRY(spt_scan(memory, search.leaders, entries->nnz, &found.nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, search.row_ptr, found.rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, search.col_idx, found.nnz));
    SPT_TRY(blocks_point_row(memory->device, &search, found.rows + 1));
    SPT_TRY(blocks_list(memory->device, &search, entries->nnz));
    spt_give_back(memory, search.leaders);
    found.row_ptr = search.row_ptr;
    found.col_idx = search.col_idx;
    blocks->blocks = found;
    return SPT_OK;
}

/* Above this many slots for each entry, single entries are always less to move. */
static const double max_fill = 1.5;

/* The edge that moves the fewest bytes. Counting 4 for each block's column, though it has 2,
 * gives a close call to the larger edge, which also reads x less often. */
spt_status spt_blocks_choose_edge(const double *fill, spt_value_type type, int *edge) {
    double least = 0;
    *edge = 0;
    for (int candidate = SPT_SMALLEST_EDGE; candidate <= SPT_LARGEST_EDGE; candidate++) {
        const double bytes =
            fill[candidate] * ((double)spt_value_bytes(type) + 4.0 / (candidate * candidate));
        if (*edge == 0 || bytes < least) {
            least = bytes;
            *edge = candidate;
        }
    }
    SPT_CHECK(fill[*edge] <= max_fill, SPT_ERROR_DECLINED,
              "no dense blocks: the best, %d x %d, need %.1f slots for each entry", *edge, *edge,
              fill[*edge]);
    return SPT_OK;
}

/* Sets the blocks' edge, if that is 0, and their shift. `is_clear` says that more samples would
 * hardly choose others. */
static spt_status choose_grid(spt_workspace *memory, spt_value_type type, int32_t samples,
                              spt_blocks *blocks, bool *is_clear) {
    spt_grid_counts counts;
    double fill[SPT_LARGEST_EDGE + 1];
    SPT_TRY(count_grids(memory, blocks, samples, &counts));
    for (int at = 0; at <= SPT_LARGEST_EDGE; at++) {
        fill[at] = fill_on(&counts, samples, at, spt_best_shift(&counts, at, min_shift_gain));
    }
    SPT_TRY(blocks->edge == 0 ? spt_blocks_choose_edge(fill, type, &blocks->edge) : SPT_OK);
    blocks->shift = spt_best_shift(&counts, blocks->edge, min_shift_gain);
    *is_clear = fill[blocks->edge] < min_shift_gain;
    for (int larger = blocks->edge + 1; larger <= SPT_LARGEST_EDGE; larger++) {
        *is_clear = *is_clear && fill[larger] > close_fill;
    }
    return SPT_OK;
}

spt_status spt_blocks_analyse(spt_workspace *memory, const spt_matrix *matrix, spt_blocks *blocks,
                              int edge) {
    const int32_t few = (int32_t)spt_max(matrix->nnz / ENTRIES_A_CPU_SAMPLE, MIN_CPU_SAMPLES);
    bool is_clear = false;
    SPT_TRY(sort_entries(memory, matrix, blocks));
    if (memory->device->kind == SPT_CPU && few < all_samples(matrix)) {
        blocks->edge = edge;
        const spt_status status = choose_grid(memory, matrix->type, few, blocks, &is_clear);
        SPT_TRY(status == SPT_ERROR_DECLINED ? SPT_OK : status);
    }
    if (!is_clear) {
        blocks->edge = edge;
        SPT_TRY(choose_grid(memory, matrix->type, all_samples(matrix), blocks, &is_clear));
    }
    return spt_blocks_find(memory, blocks, blocks->edge);
}

spt_status spt_blocks_map(spt_device *device, const spt_blocks *blocks, spt_block_order order,
                          int32_t *slot_of) {
    if (device->kind == SPT_CPU) {
        spt_blocks_map_rows(device, blocks, order, slot_of);
        return SPT_OK;
    }
    blocks_search search = {.found = *blocks, .order = order};
    search.slot_of = slot_of;
    return blocks_map_entry(device, &search, blocks->entries.nnz);
}

double spt_best_block_fill(const spt_features *features, int first_edge) {
    double fill = 0;
    for (int edge = first_edge; edge <= SPT_LAST_EDGE; edge++) {
        fill = fmax(fill, features->block_fill[edge - SPT_FIRST_EDGE]);
    }
    return fill;
}

spt_status spt_safe_with_blocks(const spt_features *features) {
    SPT_CHECK(spt_best_block_fill(features, SPT_FIRST_EDGE) >= 0.5, SPT_ERROR_DECLINED,
              "unsafe: the matrix has no dense blocks");
    return spt_safe_with_row_groups(features);
}
