/* The levels of a lower triangle on a GPU: a row's is one more than the highest that it reads. */
#ifndef SPT_KERNELS_SYNCFREE_LEVELS_H
#define SPT_KERNELS_SYNCFREE_LEVELS_H

#include "core/workspace.h"

SPT_BEGIN_C

/* Row i reads the earlier rows col_idx[first[i]] to col_idx[end[i] - 1]. */
typedef struct spt_dependencies {
    int32_t rows;
    const int32_t *first;
    const int32_t *end;
    const int32_t *col_idx;
} spt_dependencies;

/* Writes each row's level, and waits for the number of levels. */
spt_status spt_find_levels_cuda(spt_workspace *memory, spt_dependencies reads, int32_t *level_of,
                                int32_t *levels);

SPT_END_C

#endif
