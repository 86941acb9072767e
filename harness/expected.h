/* What an output should be, as both the host and a device read it. */
#ifndef SPT_HARNESS_EXPECTED_H
#define SPT_HARNESS_EXPECTED_H

#include "kernels/operations/product.h"

typedef enum spt_range {
    SPT_FINITE,       /* a right result is finite */
    SPT_MAY_OVERFLOW, /* the order of the sum decides whether it is */
    SPT_NOT_FINITE    /* an operand is Inf or NaN, so a right result is too */
} spt_range;

/* What one element of the output should be. */
typedef struct spt_expected {
    spt_number value;
    double bound;    /* how far either part may be off, before a half type rounds it */
    float tolerance; /* the bound, relative to the sum of the terms' magnitudes */
    spt_range range;
} spt_expected;

/* A factor's digits and a vector's together fit in the type's, so that their products are exact. */
SPT_INLINE int spt_factor_bits(spt_value_type type) {
    return spt_is_half(type) ? spt_traits_of(type).digits / 2 + 1 : 12;
}

/* A dense matrix is checked by making it a vector times a row of factors. The product is linear in
 * both, so a misplaced row or column shows, yet one vector's reference serves for all columns. A
 * factor has spt_factor_bits bits and a magnitude from 1/2 to 1. Those of an aligned run of
 * 2^bits columns all differ, and neighbours differ widely. */
SPT_INLINE double spt_column_factor(spt_value_type type, int64_t column) {
    const int digits = spt_factor_bits(type);
    const uint64_t odd = 1565; /* near the count of factors over the golden ratio squared */
    const uint64_t half = 1U << (digits - 1);
    const uint64_t bits = (uint64_t)column * odd + spt_mix((uint64_t)column >> digits);
    const double magnitude = (double)(half + bits % half) / (double)(2 * half);
    return (bits & half) != 0 ? -magnitude : magnitude;
}

/* An output and what it should be, both on the device. */
typedef struct spt_answer {
    const char *name; /* for messages */
    spt_value_type type;
    const void *output;
    const spt_expected *expected; /* for each row */
    int32_t rows;
    int32_t columns;     /* 0 for a vector; a dense matrix's are `expected` times their factors */
    spt_strides strides; /* of a dense matrix */
    double declared_tolerance; /* by the kernel; it adds to each element's own */
} spt_answer;

#endif
