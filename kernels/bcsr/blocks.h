/* Finding a matrix's dense square blocks, on a grid as grids.h describes. */
#ifndef SPT_KERNELS_BCSR_BLOCKS_H
#define SPT_KERNELS_BCSR_BLOCKS_H

#include "kernels/common/pattern.h"
#include "kernels/features.h"

SPT_BEGIN_C

enum { SPT_SMALLEST_EDGE = 2, SPT_LARGEST_EDGE = 8 };

typedef struct spt_blocks {
    spt_pattern entries; /* indexed and sorted */
    int edge;
    int shift;
    spt_pattern blocks; /* which blocks hold an entry */
} spt_blocks;

/* The first column of a stored block. Block column 0 starts at column 0 whatever the shift, with
 * its fill on the right, so that no product reads before the start of x. */
SPT_INLINE int32_t spt_block_left(int32_t block_col, int edge, int shift) {
    const int32_t left = block_col * edge - shift;
    return left > 0 ? left : 0;
}

/* Estimates from a sample the slots for each entry, for every edge, into fill[edge]. It keeps to a
 * shift of 0, which is all that the vendors' formats have. */
spt_status spt_blocks_estimate(spt_workspace *memory, const spt_matrix *matrix, spt_blocks *blocks,
                               double fill[SPT_LARGEST_EDGE + 1]);

/* The best edge by that estimate. Declines a matrix without dense blocks. */
spt_status spt_blocks_choose_edge(const double *fill, spt_value_type type, int *edge);

/* Follows the estimate, and lists the blocks of that edge in scratch arrays. */
spt_status spt_blocks_find(spt_workspace *memory, spt_blocks *blocks, int edge);

/* Both, with the best shift. An edge of 0 asks for the best, and declines a matrix without dense
 * blocks. */
spt_status spt_blocks_analyse(spt_workspace *memory, const spt_matrix *matrix, spt_blocks *blocks,
                              int edge);

/* Where element (r, c) of the block in place k goes: with `lanes` places interleaved, to
 * (k / lanes * edge^2 + r * row_stride + c * col_stride) * lanes + k % lanes. Its c counts from
 * spt_block_left. */
typedef struct spt_block_order {
    int lanes;
    int row_stride;
    int col_stride;
    const int32_t *place_of; /* for each block; NULL if they stay in order */
} spt_block_order;

/* Notes each entry's slot. */
spt_status spt_blocks_map(spt_device *device, const spt_blocks *blocks, spt_block_order order,
                          int32_t *slot_of);

/* What finding and mapping call on a CPU. The first completes blocks->blocks, which has its size.
 */
spt_status spt_blocks_merge(spt_workspace *memory, spt_blocks *blocks);
void spt_blocks_map_rows(const spt_device *device, const spt_blocks *blocks, spt_block_order order,
                         int32_t *slot_of);

/* The best fill among the edges from `first_edge` up. */
double spt_best_block_fill(const spt_features *features, int first_edge);

/* On a GPU, the blocks must be half full, and many. */
spt_status spt_safe_with_blocks(const spt_features *features);

SPT_END_C

#endif
