#ifndef SPT_RUNTIME_SOLVERS_LOBPCG_LOOPS_H
#define SPT_RUNTIME_SOLVERS_LOBPCG_LOOPS_H

#include "kernels/common/arithmetic.h"

/* D is `factor` over the inverse. */
typedef struct jacobi_shift {
    spt_value_type type;
    double factor;
    double shift;
    const void *inverse;
    void *weights;
} jacobi_shift;

SPT_IN_LOOP double diagonal_element(const jacobi_shift *s, int64_t row) {
    return s->factor / spt_value_get(s->type, s->inverse, row).re;
}

SPT_PARALLEL_LOOP(write_negative_part, jacobi_shift, s, row) {
    spt_value_set(s->type, s->weights, row, number_of(fmax(-diagonal_element(s, row), 0.0), 0));
}

SPT_PARALLEL_LOOP(write_shifted_inverse, jacobi_shift, s, row) {
    spt_value_set(s->type, s->weights, row,
                  number_of(1 / (diagonal_element(s, row) + s->shift), 0));
}

#endif
