/* The right answer, with its rounding bound, and checking an output against it on its device. */
#ifndef SPT_HARNESS_ANSWER_H
#define SPT_HARNESS_ANSWER_H

#include <math.h>

#include "harness/expected.h"
#include "results/store/records.h"

/* A sum of products, in higher precision. Start from {0}. */
typedef struct spt_sum {
    long double re;
    long double im;
    long double magnitude; /* at least that of either part's terms, added up */
    int64_t terms;         /* in either part */
} spt_sum;

/* sum += a b */
static inline void spt_sum_add(spt_sum *sum, spt_value_type type, spt_number a, spt_number b) {
    if (spt_is_complex(type)) {
        sum->re += (long double)a.re * b.re - (long double)a.im * b.im;
        sum->im += (long double)a.re * b.im + (long double)a.im * b.re;
        sum->magnitude += (fabsl(a.re) + fabsl(a.im)) * fmax(fabs(b.re), fabs(b.im));
        sum->terms += 2;
    } else {
        sum->re += (long double)a.re * b.re;
        sum->magnitude += fabsl((long double)a.re * b.re);
        sum->terms++;
    }
}

/* What any order of adding up terms of this type may give. */
spt_expected spt_expect_sum(const spt_sum *sum, spt_value_type type);

/* Fills a host array with operands for such sums. Each part has a random sign and a magnitude from
 * 1/2 to 1, so that no term is too small to be missed, and its last `spare_bits` bits are 0. */
void spt_fill_random(spt_value_type type, void *values, int64_t count, uint64_t seed,
                     int spare_bits);

typedef struct spt_verdict {
    bool right;
    /* The largest difference from the reference, relative to the sum of the terms' magnitudes. */
    double error;
    char fault[SPT_REASON_BYTES]; /* what is wrong, if anything */
} spt_verdict;

/* Waits, and checks every element. */
spt_status spt_answer_check(spt_device *device, const spt_answer *answer, spt_verdict *verdict);

#endif
