#ifndef SPT_KERNELS_OPERATIONS_SPTRSV_LOOPS_H
#define SPT_KERNELS_OPERATIONS_SPTRSV_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/values.h"

typedef struct identity_solve {
    spt_value_type type;
    spt_number alpha;
    spt_operands operands;
} identity_solve;

SPT_PARALLEL_LOOP(solve_with_identity, identity_solve, s, at) {
    const spt_dense_shape *dense = &s->operands.dense;
    const int64_t i = at / dense->columns;
    const int64_t j = at % dense->columns;
    const spt_number zero = {0, 0};
    spt_value_set(s->type, s->operands.y, i * dense->y.row + j * dense->y.col,
                  spt_add_scaled(zero, s->alpha, s->type, s->operands.x,
                                 i * dense->x.row + j * dense->x.col));
}

#endif
