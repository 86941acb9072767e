/* One level of smoothed aggregation, for a diagonally dominant matrix A on a 7-point stencil. The
 * caller frees a result even after a failure. */
#ifndef SPT_DATASETS_GENERATORS_AGGREGATION_H
#define SPT_DATASETS_GENERATORS_AGGREGATION_H

#include "core/matrix.h"

/* P = (I - 2/3 inv(D) A) T. D is A's diagonal, and a column of T is constant on an aggregate, with
 * a norm of 1. */
spt_status spt_prolongator(const spt_matrix *a, spt_matrix *p);

/* Of any matrix, with ascending columns. */
spt_status spt_transpose_of_host(const spt_matrix *a, spt_matrix *t);

/* P' A P, exactly symmetric if A is. */
spt_status spt_galerkin_operator(const spt_matrix *a, bool is_symmetric, spt_matrix *coarse);

#endif
