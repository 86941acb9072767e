/* The products that a benchmark poses on a matrix A. */
#ifndef SPT_HARNESS_WORKLOADS_SPGEMM_OPERANDS_H
#define SPT_HARNESS_WORKLOADS_SPGEMM_OPERANDS_H

#include "core/matrix.h"

/* Host matrices: A and A, or A and A^T if A is not square; or P^H, A and P. Starts as zeros. */
typedef struct spt_spgemm_factors {
    int count;
    spt_matrix items[3];
} spt_spgemm_factors;

/* May decline. The caller frees the factors even after a failure. */
spt_status spt_spgemm_factors_pose(const spt_matrix *host, spt_value_type type, bool is_galerkin,
                                   spt_spgemm_factors *factors);

void spt_spgemm_factors_free(spt_spgemm_factors *factors);

#endif
