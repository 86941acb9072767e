/* The problem that a solve or a factorisation is timed on.
 *
 * Many matrices have a missing or tiny diagonal, so only the pattern is kept, and the diagonal is
 * completed. Its entries have real parts from 1 to 2. The others are random, and so small that the
 * moduli of any row or column add up to under 0.71. So every triangle is strictly diagonally
 * dominant, with a unit diagonal too, and no factorisation breaks down. */
#ifndef SPT_HARNESS_WORKLOADS_TRIANGULAR_SYSTEM_H
#define SPT_HARNESS_WORKLOADS_TRIANGULAR_SYSTEM_H

#include <complex.h>
#include <math.h>

#include "harness/workload.h"

typedef long double complex spt_wide;

static inline spt_wide spt_wide_at(spt_value_type type, const void *values, int64_t at) {
    const spt_number number = spt_value_get(type, values, at);
    return __builtin_complex((long double)number.re, (long double)number.im);
}

/* From the modulus to 1.42 times that. */
static inline long double spt_wide_size(spt_wide a) { return fabsl(creall(a)) + fabsl(cimagl(a)); }

/* `host` has ascending columns, as every loaded matrix does, and so will `system`. With
 * `is_hermitian` its lower triangle is that of a positive definite matrix. Declines a matrix that
 * is not square or has no rows, and a complex one in a real type. */
spt_status spt_pose_system(const spt_matrix *host, spt_value_type type, bool is_hermitian,
                           spt_matrix *system);

#endif
