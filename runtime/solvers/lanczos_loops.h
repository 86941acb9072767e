#ifndef SPT_RUNTIME_SOLVERS_LANCZOS_LOOPS_H
#define SPT_RUNTIME_SOLVERS_LANCZOS_LOOPS_H

#include "kernels/common/arithmetic.h"

typedef struct random_filling {
    spt_value_type type;
    uint64_t seed;
    void *values;
} random_filling;

SPT_PARALLEL_LOOP(draw_start_element, random_filling, f, i) {
    const uint64_t bits = spt_mix(f->seed + spt_mix((uint64_t)i + 1));
    spt_value_set(f->type, f->values, i, number_of((double)(bits >> 40) * 0x1p-23 - 1, 0));
}

#endif
