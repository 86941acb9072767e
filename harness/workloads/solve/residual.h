/* The true residual, on the host. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_RESIDUAL_H
#define SPT_HARNESS_WORKLOADS_SOLVE_RESIDUAL_H

#include "harness/workloads/solve/system.h"

/* |b - A x|. Each row is right to three digits or more, however much its terms cancel. */
double spt_system_residual(const spt_system *system, spt_value_type type, const void *x);

/* The most that rounding can change that norm, for a solver that computes it in `type`. */
double spt_system_residual_rounding(const spt_system *system, spt_value_type type, const void *x);

/* The largest |A x - lambda x| / |x| among `count` pairs, whose vectors follow each other in x. */
spt_status spt_eigenpairs_residual(const spt_matrix *a, spt_value_type type,
                                   const double *eigenvalues, const void *x, int count,
                                   double *largest);

#endif
