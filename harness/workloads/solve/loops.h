#ifndef SPT_HARNESS_WORKLOADS_SOLVE_LOOPS_H
#define SPT_HARNESS_WORKLOADS_SOLVE_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/operations/product.h"

typedef struct column_copy {
    spt_value_type type;
    int64_t columns;
    const void *from;
    spt_strides from_strides;
    void *to;
    spt_strides to_strides;
} column_copy;

SPT_PARALLEL_LOOP(copy_row_of_columns, column_copy, c, i) {
    for (int64_t j = 0; j < c->columns; j++) {
        spt_value_copy(c->type, c->to, i * c->to_strides.row + j * c->to_strides.col, c->from,
                       i * c->from_strides.row + j * c->from_strides.col);
    }
}

#endif
