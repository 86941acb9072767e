/* Counting, from a sample, the square blocks that hold an entry, on every grid at once.
 *
 * A grid has an edge and a shift below it, and row or column i is in block (i + shift) / edge:
 *
 *     i        0 | 1 2 3 | 4 5 6 | 7       an edge of 3 and a shift of 2
 *     block    0 |   1   |   2   | 3
 *
 * If k entries share a block, each accounts for 1/k of it. All sums are integers, so every device
 * gets the same. */
#ifndef SPT_KERNELS_BCSR_GRIDS_H
#define SPT_KERNELS_BCSR_GRIDS_H

#include "core/device.h"
#include "kernels/features.h"

SPT_BEGIN_C

enum { SPT_PATCH_REACH = SPT_LAST_EDGE - 1, SPT_PATCH_SIDE = 2 * SPT_PATCH_REACH + 1 };

/* The square of the pattern around a sampled entry, which holds its block on any grid. */
typedef struct spt_patch {
    int32_t row;
    int32_t col;
    int32_t copies;                  /* of that entry in its row */
    uint16_t stored[SPT_PATCH_SIDE]; /* for each row, a bit for each column */
} spt_patch;

/* A row of the patch around `col`, from that row's entries in [first, end). */
SPT_INLINE uint16_t spt_patch_row(const int32_t *col_idx, int32_t first, int32_t end, int32_t col) {
    uint32_t stored = 0;
    for (int32_t e = first; e < end; e++) {
        const int64_t bit = (int64_t)col_idx[e] - (col - SPT_PATCH_REACH);
        stored |= bit >= 0 && bit < SPT_PATCH_SIDE ? 1U << bit : 0;
    }
    return (uint16_t)stored;
}

enum { SPT_WHOLE_BLOCK = 1 << 20 }; /* 1 in the counts' fixed point */

typedef struct spt_grid_counts {
    uint64_t blocks[SPT_LAST_EDGE + 1][SPT_LAST_EDGE]; /* by edge and shift */
} spt_grid_counts;

/* Adds the samples' shares to `counts`. Both are on the device. One launch, and no wait. */
spt_status spt_grids_count(spt_device *device, const spt_patch *patches, int64_t samples,
                           spt_grid_counts *counts);

/* The shift with the fewest blocks, if a shift of 0 has over `min_gain` times as many; else 0. */
int spt_best_shift(const spt_grid_counts *counts, int edge, double min_gain);

SPT_END_C

#endif
