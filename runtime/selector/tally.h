/* The counts that features are made of. */
#ifndef SPT_RUNTIME_SELECTOR_TALLY_H
#define SPT_RUNTIME_SELECTOR_TALLY_H

#include "core/matrix.h"
#include "kernels/bcsr/grids.h"
#include "runtime/selector/batches.h"

enum {
    SPT_CLOSE_COLUMNS = 16,   /* entries this close probably share a cache line of x */
    SPT_FAR_COLUMNS = 4096,   /* a band narrower than this keeps its x in the nearest cache */
    SPT_DIAGONAL_SLOTS = 2039 /* a prime, so that a grid's regular offsets seldom collide */
};

enum { SUM_SQUARES, SUM_EMPTY, SUM_DIAGONAL, SUM_BLOCK, SUM_SCATTERED, SUM_COUNT };

enum {
    GROUP_SLOTS,
    GROUP_DIAGONALS,
    GROUP_SECTORS,
    GROUP_LINES,
    GROUP_STEP_LINES,
    GROUP_RANGE_BITS,
    GROUP_SPAN_BITS,
    GROUP_DISTANCE_BITS,
    GROUP_LENGTH_BITS,
    GROUP_LONG,
    GROUP_UNSORTED,
    GROUP_COUNT
};

typedef struct spt_tally {
    uint64_t group_sums[GROUP_COUNT];
    spt_grid_counts grids;
    uint64_t totals[SUM_COUNT * SPT_TOTALS];
    int32_t row_max;
    int32_t diagonal_seen[SPT_DIAGONAL_SLOTS];
} spt_tally;

typedef struct feature_count {
    spt_matrix matrix;
    spt_batches rows;
    int64_t samples;
    spt_tally *tally;
} feature_count;

#endif
