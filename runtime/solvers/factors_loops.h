#ifndef SPT_RUNTIME_SOLVERS_FACTORS_LOOPS_H
#define SPT_RUNTIME_SOLVERS_FACTORS_LOOPS_H

#include "kernels/common/arithmetic.h"
#include "kernels/common/pattern.h"
#include "kernels/operations/sptrsv.h"

typedef struct splitting {
    spt_matrix a;
    const int32_t *diagonal;
    int shift;
} splitting;

/* Divides each column of the strict lower triangle by its element on the diagonal. */
SPT_PARALLEL_LOOP(divide_lower_columns, splitting, p, i) {
    const spt_matrix *a = &p->a;
    const spt_row_share s = spt_row_share_of(i, p->shift);
    for (int32_t e = a->row_ptr[s.row] + s.lane; e < p->diagonal[s.row]; e += s.lanes) {
        spt_value_set(a->type, a->values, e,
                      spt_quotient(spt_value_get(a->type, a->values, e),
                                   spt_value_get(a->type, a->values, p->diagonal[a->col_idx[e]])));
    }
}

typedef struct triangle_search {
    spt_matrix a;
    bool is_upper;
    int32_t *found;
} triangle_search;

SPT_PARALLEL_LOOP(find_in_triangle, triangle_search, t, row) {
    for (int32_t e = t->a.row_ptr[row]; e < t->a.row_ptr[row + 1]; e++) {
        if (spt_is_strictly_in(t->is_upper, (int32_t)row, t->a.col_idx[e])) {
            spt_atomic_max(t->found, 1);
            return;
        }
    }
}

#endif
