/* Triangular solves and incomplete factorisations. sparsetune.h includes this.
 *
 * Either is a plan, so spt_plan_update_values, spt_plan_bytes, spt_plan_destroy and the rest apply.
 * An update waits for the device, to check the new pivots, so a graph cannot capture it. During a
 * capture it is SPT_ERROR_DECLINED. An update from the device allocates nothing. */
#ifndef SPARSETUNE_H
#include "sparsetune.h"
#endif

#ifndef SPARSETUNE_TRIANGULAR_H
#define SPARSETUNE_TRIANGULAR_H

#ifdef __cplusplus
extern "C" {
#endif

/* What the plan inverts. */
typedef enum spt_inverse_kind {
    SPT_TRIANGULAR = 0, /* one triangle of A; the other is ignored */
    SPT_ILU = 1,        /* L U, which equals A on the factors' pattern; L has a unit diagonal */
    SPT_IC = 2          /* L L^H likewise, from one triangle of a Hermitian A */
} spt_inverse_kind;

/* How it inverts a triangle T = D + N. The last two are approximate, and take only products. */
typedef enum spt_inverse_method {
    SPT_INVERSE_EXACT = 0,
    SPT_INVERSE_JACOBI = 1, /* x = D^-1 (b - N x), `steps` times, from x = 0 */
    SPT_INVERSE_ISAI = 2    /* x = M b, where M has the pattern of T^steps, and M T = I on it */
} spt_inverse_method;

typedef enum spt_ordering { SPT_NATURAL_ORDER = 0, SPT_MULTICOLOUR_ORDER = 1 } spt_ordering;

/* Start from SPT_INVERSE_OPTIONS_INIT. The struct carries its own size, so that it can grow. */
typedef struct spt_inverse_options {
    size_t size;
    spt_inverse_kind kind;
    spt_triangle triangle; /* that is read: lower, or upper; ILU reads both */
    int unit_diagonal;     /* only for SPT_TRIANGULAR: the stored diagonal is ignored too */
    spt_inverse_method method;
    int steps; /* 0 means 3 in SPT_INVERSE_JACOBI, and 1 in SPT_INVERSE_ISAI */
    /* The rest are only for factorisations. */
    int fill_level; /* the k of ILU(k) and IC(k) */
    int sweeps;     /* of ParILU or ParIC; 0 gives the exact factors */
    spt_ordering ordering;
    double shift; /* added to each element of the diagonal, stored or not */
} spt_inverse_options;

// clang-format off
#define SPT_INVERSE_OPTIONS_INIT                                                                     \
    {sizeof(spt_inverse_options), SPT_TRIANGULAR, SPT_LOWER_TRIANGLE, 0, SPT_INVERSE_EXACT, 0, 0, 0,   \
     SPT_NATURAL_ORDER, 0}
// clang-format on

/* Analyses the matrix, and factorises it if asked. Either kind of options may be NULL. With
 * options.transpose, the plan inverts the transpose. A matrix that is not square, a missing or zero
 * diagonal and a breakdown are SPT_ERROR_INVALID, with the row. The last two can come from
 * spt_plan_update_values too, and the plan then goes on solving with its old values. IC reads only
 * the real part of the diagonal. */
SPT_API spt_status spt_plan_create_inverse(spt_plan **plan, spt_context *context,
                                           const spt_csr *matrix, const spt_inverse_options *solve,
                                           const spt_options *options);

/* x = alpha M^-1 b, where M is the plan's triangle or the product of its factors. b and x are the
 * same array, or do not overlap. With alpha = 0, b is not read. Allocates nothing, never
 * waits for a GPU, and ends whatever the values are. Runs of one plan must not overlap, or they may
 * never end. alpha is on the host. */
SPT_API spt_status spt_plan_solve(spt_plan *plan, const void *alpha, const void *b, void *x);

/* The same for each column of B. B and X are the same block, or do not overlap. If both are
 * row-major with three columns or more, a CPU's exact solve reads each triangle once for all
 * columns, and may round differently from spt_plan_solve. */
SPT_API spt_status spt_plan_solve_dense(spt_plan *plan, const void *alpha, const spt_dense *b,
                                        const spt_dense *x);

/* For a plan with factors, spt_plan_size and spt_plan_read_csr give those as one sorted matrix: U
 * and the rest of L, or IC's L. This writes, on the host and from 0, the row of A that each of its
 * rows stands for. */
SPT_API spt_status spt_plan_read_order(const spt_plan *plan, int64_t *rows);

#ifdef __cplusplus
}
#endif

#endif
