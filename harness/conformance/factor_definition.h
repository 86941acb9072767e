/* The incomplete factorisations by their definition, on the host:
 *
 *     a[i, j] = sum of l[i, k] u[k, j] over k <= min(i, j), for each (i, j) of the pattern,
 *
 * where l[i, i] = 1 in ILU, and U = L^H in IC. */
#ifndef SPT_HARNESS_CONFORMANCE_FACTOR_DEFINITION_H
#define SPT_HARNESS_CONFORMANCE_FACTOR_DEFINITION_H

#include "harness/conformance/numbers.h"
#include "harness/conformance/square.h"

/* An entry of the factors, and how far rounding in the kernel's type may take it from there. */
typedef struct spt_bounded {
    double complex value;
    double bound;
} spt_bounded;

/* Start from {0}. */
typedef struct spt_factor_definition {
    bool is_lu;
    spt_value_type type;
    spt_matrix pattern;
    spt_columns columns;
    int32_t *diagonal; /* each row's entry there */
    int32_t *entry_in; /* room for a row's entry in each column */
    spt_bounded *factors;
    spt_bounded *last_sweep;
} spt_factor_definition;

/* For a square pattern with a diagonal, which it sorts and perhaps mirrors. Close it even after a
 * failure. */
spt_status spt_factor_definition_open(spt_factor_definition *r, const spt_matrix *square,
                                      bool mirrors, bool is_lu, spt_value_type type);
void spt_factor_definition_close(spt_factor_definition *r);

/* Sets r->factors from A's values: to the exact ones if `sweeps` is 0. IC sets only L's. */
void spt_reference_factorise(spt_factor_definition *r, const void *values, int sweeps);

/* The reverse: sets A's values from r->factors. */
void spt_reference_multiply(const spt_factor_definition *r, void *values);

#endif
