#ifndef SPT_KERNELS_TRIANGULAR_FACTOR_PATTERN_LOOPS_H
#define SPT_KERNELS_TRIANGULAR_FACTOR_PATTERN_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"
#include "kernels/triangular/factor_pattern.h"

typedef struct diagonal_search {
    spt_matrix a;
    int shift;
    int32_t *diagonal;
    spt_unfit_rows *unfit;
} diagonal_search;

SPT_PARALLEL_LOOP(find_diagonal, diagonal_search, d, i) {
    const spt_row_share s = spt_row_share_of(i, d->shift);
    const int32_t *col_idx = d->a.col_idx;
    const int32_t first = d->a.row_ptr[s.row];
    const int32_t end = d->a.row_ptr[s.row + 1];
    int32_t descents = 0;
    for (int32_t e = first + 1 + s.lane; e < end; e += s.lanes) {
        descents += col_idx[e] <= col_idx[e - 1] ? 1 : 0;
    }
    if (descents > 0) {
        spt_atomic_min(&d->unfit->unsorted, s.row);
    }
    if (s.lane == 0) {
        const int32_t e = d->diagonal[s.row] = spt_lower_bound(col_idx, first, end, s.row);
        if (e == end || col_idx[e] != s.row) {
            spt_atomic_min(&d->unfit->without_diagonal, s.row);
        }
    }
}

#endif
