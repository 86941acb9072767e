#include "harness/operation.h"

#include <float.h>
#include <math.h>

enum {
    /* A sum of n terms is off by at most n roundings. The terms' signs are random, so by
     * Hoeffding's inequality it passes this many times sqrt(n) with a chance below 1e-21. */
    DEVIATIONS = 10,
    /* For the reference's own rounding, scaling by alpha, and terms of second order. */
    SPARE_ROUNDINGS = 4,
    /* Hardware may flush a term's value, its product and its partial sum to zero. */
    FLUSHES_PER_TERM = 3
};

const spt_operation *spt_operation_of(spt_op op) {
    static const spt_operation *const operations[] = {&spt_spmv_operation};
    for (int at = 0; at < SPT_COUNT(operations); at++) {
        if (operations[at]->op == op) {
            return operations[at];
        }
    }
    return NULL;
}

spt_expected spt_expect_sum(const spt_sum *sum, spt_value_type type) {
    if (!isfinite(sum->magnitude)) {
        return (spt_expected){.value = {NAN, NAN}, .range = SPT_NOT_FINITE};
    }
    const bool single = spt_is_single(type);
    const double rounding = (single ? FLT_EPSILON : DBL_EPSILON) / 2;
    const long double smallest = single ? FLT_MIN : DBL_MIN;
    const long double largest = single ? FLT_MAX : DBL_MAX;
    const double terms = (double)sum->terms;
    const double tolerance = (fmin(terms, DEVIATIONS * sqrt(terms)) + SPARE_ROUNDINGS) * rounding;
    const long double bound = tolerance * sum->magnitude + FLUSHES_PER_TERM * terms * smallest;
    return (spt_expected){.value = {(double)sum->re, (double)sum->im},
                          .bound = (double)bound,
                          .tolerance = (float)tolerance,
                          .range =
                              sum->magnitude + bound < largest ? SPT_FINITE : SPT_MAY_OVERFLOW};
}
