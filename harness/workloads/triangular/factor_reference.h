/* What incomplete factors must be, in long double. See kernels/operations/factor.h.
 *
 * Entry (i, j) of L U is the sum of l[i, k] u[k, j] over k < min(i, j), and a last term: u[i, j],
 * or l[i, j] u[j, j] below the diagonal. IC's U is L^H, and its L has no unit diagonal. */
#ifndef SPT_HARNESS_WORKLOADS_TRIANGULAR_FACTOR_REFERENCE_H
#define SPT_HARNESS_WORKLOADS_TRIANGULAR_FACTOR_REFERENCE_H

#include "harness/workloads/triangular/output.h"
#include "harness/workloads/triangular/system.h"

typedef struct spt_swept_entry {
    spt_wide value;
    long double bound; /* on what rounding adds up to, over all sweeps */
} spt_swept_entry;

typedef struct spt_factor_reference {
    const spt_matrix *a; /* a posed system, which must outlast this */
    bool is_lu;
    int32_t *diagonal; /* each row's entry there */
    /* U above its diagonal, by columns: each entry's row, and its place among the factors. */
    int32_t *upper_ptr;
    int32_t *upper_rows;
    int32_t *upper_entries;
    int64_t products;       /* in all entries' sums together */
    spt_swept_entry *swept; /* NULL for the exact factors */
} spt_factor_reference;

/* Free it after a failure too. */
spt_status spt_factor_reference_make(spt_factor_reference *reference, const spt_matrix *a,
                                     bool is_lu, int64_t sweeps);

/* The faults' places are entries. */
spt_status spt_factor_reference_compare(const spt_factor_reference *reference, const void *factors,
                                        spt_faults *faults);

void spt_factor_reference_free(const spt_factor_reference *reference);

#endif
