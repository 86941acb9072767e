/* How far rounding may take a sum of products from the true one. */
#ifndef SPT_HARNESS_BOUND_H
#define SPT_HARNESS_BOUND_H

#include <math.h>

#include "core/value.h"

enum {
    /* A sum of n terms is off by at most n roundings. The terms' signs are random, so by
     * Hoeffding's inequality it passes this many times sqrt(n) with a chance below 1e-21. */
    SPT_DEVIATIONS = 10,
    /* For the reference's own rounding, scaling by a factor, and terms of second order. */
    SPT_SPARE_ROUNDINGS = 4,
    /* Hardware may flush a term's value, its product and its partial sum to zero. That is
     * counted twice, since a column's factor may halve the bound. */
    SPT_FLUSHES_PER_TERM = 6
};

/* Relative to the sum of the terms' magnitudes. */
SPT_INLINE double spt_sum_tolerance(double terms, spt_value_type type) {
    return (fmin(terms, SPT_DEVIATIONS * sqrt(terms)) + SPT_SPARE_ROUNDINGS) *
           spt_unit_roundoff(type);
}

/* What underflow adds to that, absolutely. */
SPT_INLINE double spt_sum_underflow(double terms, spt_value_type type) {
    return SPT_FLUSHES_PER_TERM * terms * spt_traits_of(type).smallest;
}

#endif
