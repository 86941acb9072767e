/* Slices: the general format. Each warp has one slice of 32 lanes, and each row gets as many lanes
 * (a power of two) as keep every lane's work within `depth` entries. So one launch serves any mix
 * of row lengths, and y is written once.
 *
 * With 8 lanes for 32, a depth of 2, and rows of 1, 7, 2 and 3 entries:
 *
 *     lane     0  1  2  3  4  5  6  7
 *     row      1  1  1  1  3  3  2  0        sorted by falling lanes, then steps, in a window
 *     step 0   b0 b1 b2 b3 d0 d1 c0 a0       slot = 32 * (first_step + step) + lane
 *     step 1   b4 b5 b6 .  d2 .  c1 .
 *
 * Rows that need more than a warp come first, outside the windows, and each of their warps takes
 * one stretch of the row. Their warps meet in shared memory, and their blocks in `parts`.
 *
 * A column takes 16 bits: 3 choose one of the slice's 8 bases, and 13 are an offset from it. That
 * covers a band, several distant bands, or 65,000 columns anywhere. A slice that 8 ranges cannot
 * cover is wide: it keeps the upper 16 bits of its columns in a second array. All ones is padding.
 *
 * BCSR is the same layout over blocks of edge x edge values: element (r, c) of the block in a slot
 * is at 32 * ((step * edge + c) * edge + r) + lane. */
#ifndef SPT_KERNELS_SLICES_H
#define SPT_KERNELS_SLICES_H

#include "kernels/common/pattern.h"
#include "kernels/operations/product.h"

SPT_BEGIN_C

enum {
    SPT_SLICE_LANES = 32,
    SPT_SLICE_LANE_BITS = 5,
    SPT_SLICE_BASES = 8,
    SPT_SLICE_OFFSET_BITS = 13,
    SPT_SLICE_ROW_BITS = 12, /* of a lane's word; log2 of its row's lanes is above them */
    SPT_SLICE_NOTHING = 0xffff
};

typedef struct spt_slice {
    int32_t first_step;
    int32_t steps;
    int32_t first_row;       /* lanes name their rows from here */
    int32_t first_high_step; /* -1 unless wide */
} __attribute__((aligned(16))) spt_slice;

/* The blocks that share a long row. */
typedef struct spt_block_span {
    int32_t first;
    int32_t count;
} __attribute__((aligned(8))) spt_block_span;

typedef struct spt_slices_layout {
    int16_t edge;
    int16_t shift; /* of the blocks' grid */
    int depth;
    int threads;
    int base_shift; /* bases count in units of 2^base_shift columns */
    int32_t count;
    int32_t long_blocks; /* the first blocks, which hold the rows of several warps */
    spt_slice *slices;
    uint16_t *bases;
    uint16_t *lanes;
    uint16_t *low;
    uint16_t *high;
    spt_block_span *spans;
    void *parts;
    unsigned *arrivals;
} spt_slices_layout;

typedef struct spt_slices_build {
    spt_slices_layout layout;
    spt_pattern pattern;
    int window_bits;
    int step_bits;
    int32_t windows; /* the long rows count as window 0 */
    int32_t steps;
    spt_pairs order;
    int32_t *lane_ptr;     /* lanes before each sorted row */
    int32_t *window_first; /* each window's first sorted row */
    int32_t *window_lane;  /* and its first lane, after padding */
    int32_t *lane_entry;
    uint8_t *lane_steps;
    int32_t *step_ptr;
    int32_t *high_ptr;
    int32_t *ranges; /* for each slice, 9 range starts as INT32_MAX - column, or 0 */
    int range;       /* the one being found */
    int32_t *slot_of;
} spt_slices_build;

/* Gives the rows of build->pattern their lanes, by the layout's depth and threads. Leaves each
 * slice's steps in step_ptr, not yet summed. The slices and lanes are scratch until kept. */
spt_status spt_slices_assign(spt_workspace *memory, spt_slices_build *build, int window);

/* Lays out build->pattern by the layout's edge, depth and threads, and reserves all but the
 * values, which need 32 * edge^2 * build->steps slots. */
spt_status spt_slices_analyse(spt_instance *instance, spt_slices_build *build, int window);

/* Also notes each entry's slot in `slot_of`, as if the edge were 1. */
spt_status spt_slices_prepare(spt_instance *instance, spt_slices_build *build, int32_t *slot_of);

spt_status spt_slices_run_cuda(spt_instance *instance, const spt_operands *operands);
spt_status spt_bcsr_run_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
