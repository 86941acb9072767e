/* Finding blocks on a CPU, by merging the sorted rows of each block row. A GPU's loops search for
 * each entry by itself, which takes a CPU several times as long. */
#include "core/primitives.h"
#include "kernels/bcsr/blocks.h"
#include "kernels/common/alike_rows.h"
#include "kernels/common/cpu.h"

static int32_t top_of(const spt_blocks *b, int64_t block_row) {
    return (int32_t)spt_min(spt_max(block_row * b->edge - b->shift, 0), b->entries.rows);
}

static int team_for(const spt_device *device, const spt_blocks *b) {
    return spt_team_size(spt_threads_for(device, b->entries.nnz));
}

/* Gives the number of the block row's blocks, and lists them unless `listed` is NULL. */
static int32_t merge(const spt_blocks *b, int32_t block_row, int32_t *listed) {
    const int32_t *cols = b->entries.col_idx;
    int32_t next[SPT_LARGEST_EDGE];
    int32_t end[SPT_LARGEST_EDGE];
    int rows = 0; /* that differ */
    for (int32_t row = top_of(b, block_row); row < top_of(b, block_row + 1); row++) {
        if (rows == 0 || !spt_follows_above(&b->entries, row, 0)) {
            next[rows] = b->entries.row_ptr[row];
            end[rows++] = b->entries.row_ptr[row + 1];
        }
    }
    int32_t count = 0;
    for (int32_t done = 0;; count++) { /* the columns before `done` are in blocks */
        int32_t least = INT32_MAX;
        for (int r = 0; r < rows; r++) {
            while (next[r] < end[r] && cols[next[r]] < done) {
                next[r]++;
            }
            least = next[r] < end[r] && cols[next[r]] < least ? cols[next[r]] : least;
        }
        if (least == INT32_MAX) {
            return count;
        }
        const int32_t block_col = (least + b->shift) / b->edge;
        done = (block_col + 1) * b->edge - b->shift;
        if (listed != NULL) {
            listed[count] = block_col;
        }
    }
}

spt_status spt_blocks_merge(spt_workspace *memory, spt_blocks *blocks) {
    spt_pattern *found = &blocks->blocks;
    int32_t *row_ptr = NULL;
    int32_t *col_idx = NULL;
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, row_ptr, found->rows + 1));
#pragma omp parallel for schedule(static) num_threads(team_for(memory->device, blocks))
    for (int32_t block_row = 0; block_row < found->rows; block_row++) {
        row_ptr[block_row] = merge(blocks, block_row, NULL);
    }
    SPT_TRY(spt_scan(memory, row_ptr, found->rows, &found->nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, col_idx, found->nnz));
#pragma omp parallel for schedule(static) num_threads(team_for(memory->device, blocks))
    for (int32_t block_row = 0; block_row < found->rows; block_row++) {
        (void)merge(blocks, block_row, col_idx + row_ptr[block_row]);
    }
    found->row_ptr = row_ptr;
    found->col_idx = col_idx;
    return SPT_OK;
}

/* Gives whether the row could take its slots from the one above, in the same block row. */
static bool map_like_above(const spt_blocks *blocks, int32_t row, int32_t step, int32_t *slot_of) {
    const spt_pattern *p = &blocks->entries;
    if (row == 0 || (row + blocks->shift) % blocks->edge == 0 || p->origin != NULL ||
        !spt_follows_above(p, row, 0)) {
        return false;
    }
    const int32_t length = spt_row_length(p, row);
    const int32_t *restrict above = slot_of + p->row_ptr[row - 1];
    int32_t *restrict own = slot_of + p->row_ptr[row];
    for (int32_t k = 0; k < length; k++) {
        own[k] = above[k] + step;
    }
    return true;
}

static void map_row(const spt_blocks *b, spt_block_order order, int32_t row, int32_t *slot_of) {
    const spt_pattern *p = &b->entries;
    const int edge = b->edge;
    const int32_t row_start = (row + b->shift) % edge * order.row_stride;
    int32_t block = b->blocks.row_ptr[(row + b->shift) / edge];
    for (int32_t e = p->row_ptr[row]; e < p->row_ptr[row + 1]; block++) {
        const int32_t block_col = b->blocks.col_idx[block];
        const int32_t left = spt_block_left(block_col, edge, b->shift);
        const int32_t end = (block_col + 1) * edge - b->shift;
        const int32_t k = order.place_of != NULL ? order.place_of[block] : block;
        const int32_t first =
            (k / order.lanes * edge * edge + row_start) * order.lanes + k % order.lanes;
        for (; e < p->row_ptr[row + 1] && p->col_idx[e] < end; e++) {
            slot_of[spt_origin_of(p, e)] =
                first + (p->col_idx[e] - left) * order.col_stride * order.lanes;
        }
    }
}

void spt_blocks_map_rows(const spt_device *device, const spt_blocks *blocks, spt_block_order order,
                         int32_t *slot_of) {
#pragma omp parallel for schedule(static) num_threads(team_for(device, blocks))
    for (int32_t block_row = 0; block_row < blocks->blocks.rows; block_row++) {
        for (int32_t row = top_of(blocks, block_row); row < top_of(blocks, block_row + 1); row++) {
            if (!map_like_above(blocks, row, order.row_stride * order.lanes, slot_of)) {
                map_row(blocks, order, row, slot_of);
            }
        }
    }
}
