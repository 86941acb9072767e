/* Judging a product of sparse matrices on its device, for results too large to bring to the host.
 *
 * Each entry is the inner product of a row and a column, in twice a double's precision. The pattern
 * is exact if rows ascend, every entry has a term, and the entries have all the terms between them.
 */
#ifndef SPT_HARNESS_WORKLOADS_SPGEMM_INNER_H
#define SPT_HARNESS_WORKLOADS_SPGEMM_INNER_H

#include "harness/answer.h"

/* All on the device, with ascending rows. C = left a b, or a b if `left` has no row_ptr. */
typedef struct spt_inner_products {
    spt_matrix left;
    spt_matrix a;
    spt_matrix b;
    spt_matrix c; /* only its pattern */

    /* The rest is spt_inner_prepare's. */
    spt_matrix b_columns;
    spt_expected *expected; /* for `stretch` entries; if C has more, each check finds them again */
    int32_t stretch;
} spt_inner_products;

/* Fails unless c has the product's pattern. Its arrays are in `memory`. */
spt_status spt_inner_prepare(spt_workspace *memory, spt_inner_products *products,
                             int64_t max_bytes);

/* Whether `found` has that pattern, and values within a rounding bound. Waits. */
spt_status spt_inner_judge(spt_workspace *memory, const spt_inner_products *products,
                           const spt_matrix *found, spt_verdict *verdict);

/* The terms of a b. Waits. */
spt_status spt_count_terms(spt_workspace *memory, const spt_matrix *a, const spt_matrix *b,
                           int64_t *terms);

#endif
