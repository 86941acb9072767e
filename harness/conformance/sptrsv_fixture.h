/* The systems of the triangular solve's suite, and their right results, from plain loops on the
 * host. A whole-number system is made from its solution, so that no step of solving it rounds. */
#ifndef SPT_HARNESS_CONFORMANCE_SPTRSV_FIXTURE_H
#define SPT_HARNESS_CONFORMANCE_SPTRSV_FIXTURE_H

#include "harness/conformance/guarded.h"
#include "harness/conformance/numbers.h"
#include "kernels/operations/sptrsv.h"

enum { SPT_SOLVE_SYSTEMS = 6 };

/* One op(T). Its arrays are on the host, and the values that it must ignore are NaN. */
typedef struct spt_solve_system {
    spt_arguments arguments;
    spt_matrix whole;  /* the diagonal's repeats add up to plus or minus a power of two */
    void *rounded;     /* other values, with a dominant diagonal */
    void *b;           /* op(T) x for the whole numbers */
    void *poisoned_b;  /* the same with some Inf and NaN */
    bool *is_poisoned; /* the unknowns that depend on those */
    int32_t *terms;    /* in each row of op(T) */
} spt_solve_system;

typedef struct spt_solve_fixture {
    spt_matrix patterns[2]; /* with a complete diagonal, and for a unit one without */
    spt_solve_system systems[SPT_SOLVE_SYSTEMS];
    void *x;
    void *rounded_b;
    spt_guarded vectors;
    void *device_scalars; /* room for alpha and beta */
    void *device_values;
    /* Room on the host. */
    void *spare_values;
    void *spare_vector;
    double complex *sums;
    double *sizes;
} spt_solve_fixture;

/* As spt_suite's. */
spt_status spt_solve_fixture_open(void **fixture, spt_device *device, const spt_matrix *pattern,
                                  spt_value_type type);
void spt_solve_fixture_close(void *fixture);

/* The first row where y's componentwise backward error, for the rounded values and rounded_b, is
 * more than rounding explains; or -1. */
int32_t spt_first_unsolved_row(const spt_solve_fixture *t, const spt_solve_system *s, const void *y,
                               double *error);

#endif
