#ifndef SPT_KERNELS_PLUGIN_DIAGONAL_LOOPS_H
#define SPT_KERNELS_PLUGIN_DIAGONAL_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/values.h"
#include "kernels/plugin/diagonal.h"

typedef struct diagonal_query {
    spt_matrix a;
    spt_diagonal_entries found;
} diagonal_query;

SPT_IN_LOOP int32_t *refused_row(const diagonal_query *q) {
    return q->found.row_ptr + q->a.rows + 1;
}

/* Counts them, or once there is room, lists them. */
SPT_PARALLEL_LOOP(list_diagonal_entries, diagonal_query, q, row) {
    int32_t count = 0;
    for (int32_t e = q->a.row_ptr[row]; e < q->a.row_ptr[row + 1]; e++) {
        if (q->a.col_idx[e] == row && q->found.entries != NULL) {
            q->found.entries[q->found.row_ptr[row] + count] = e;
        }
        count += q->a.col_idx[e] == row ? 1 : 0;
    }
    if (q->found.entries == NULL) {
        q->found.row_ptr[row] = count;
    }
    if (count == 0) {
        spt_atomic_min(refused_row(q), (int32_t)row);
    }
}

SPT_PARALLEL_LOOP(add_diagonal_entries, diagonal_query, q, row) {
    spt_scalar room = {.f64 = {0, 0}};
    for (int32_t at = q->found.row_ptr[row]; at < q->found.row_ptr[row + 1]; at++) {
        spt_value_add(q->a.type, &room, 0, q->a.values, q->found.entries[at]);
    }
    const spt_number sum = spt_value_get(q->a.type, &room, 0);
    if (sum.re == 0 && sum.im == 0) {
        spt_atomic_min(refused_row(q), (int32_t)row);
    }
}

#endif
