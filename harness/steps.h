/* Checking an output where it lies. */
#ifndef SPT_HARNESS_STEPS_H
#define SPT_HARNESS_STEPS_H

#include <float.h>
#include <math.h>
#include <string.h>

#include "core/step.h"
#include "harness/operation.h"

/* Starts as zeros. */
typedef struct output_verdict {
    int32_t wrong;
    int32_t first_from_end; /* the count of outputs, less the index of the first wrong one */
    int32_t error_bits;     /* the largest error, a float: these order as their bits do */
} output_verdict;

typedef struct output_check {
    spt_value_type type;
    int32_t count;
    const void *output;
    const spt_expected *expected;
    output_verdict *verdict;
} output_check;

SPT_IN_STEP bool is_finite_number(spt_number number) {
    return fabs(number.re) <= DBL_MAX && fabs(number.im) <= DBL_MAX;
}

SPT_STEP(check_output, output_check, c, i) {
    const spt_expected expected = c->expected[i];
    const spt_number found = spt_value_get(c->type, c->output, i);
    bool right = expected.range != SPT_FINITE;
    if (is_finite_number(found) && is_finite_number(expected.value)) {
        const double off =
            fmax(fabs(found.re - expected.value.re), fabs(found.im - expected.value.im));
        const float error = off > 0 ? (float)(off / expected.bound * expected.tolerance) : 0.0F;
        int32_t bits = 0;
        memcpy(&bits, &error, sizeof bits);
        spt_atomic_max(&c->verdict->error_bits, bits);
        right = off <= expected.bound;
    } else if (is_finite_number(found)) {
        right = expected.range == SPT_MAY_OVERFLOW;
    }
    if (!right) {
        spt_atomic_add(&c->verdict->wrong, 1);
        spt_atomic_max(&c->verdict->first_from_end, c->count - (int32_t)i);
    }
}

#endif
