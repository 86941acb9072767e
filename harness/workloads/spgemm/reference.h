/* Judging a product of sparse matrices on the host, a row at a time and in higher precision. */
#ifndef SPT_HARNESS_WORKLOADS_SPGEMM_REFERENCE_H
#define SPT_HARNESS_WORKLOADS_SPGEMM_REFERENCE_H

#include "core/matrix.h"
#include "harness/answer.h"

/* Whether `c` is the product of two or three factors: its rows have exactly the structural pattern,
 * in order, and its values are within a rounding bound. It multiplies from the left, which for
 * three factors is the other way round than the kernels. */
spt_status spt_spgemm_judge(const spt_matrix *factors, int count, const spt_matrix *c,
                            spt_verdict *verdict);

#endif
