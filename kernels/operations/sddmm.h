/* The sampled product of dense matrices: for each entry e at (i, j),
 *
 *     c[e] = alpha (row i of X) . (row j of Y) + beta c[e]
 *
 * without conjugation. It uses only the matrix's pattern. Its arguments are SpMM's columns and
 * order, and an instance takes any other dense matrices too. */
#ifndef SPT_KERNELS_OPERATIONS_SDDMM_H
#define SPT_KERNELS_OPERATIONS_SDDMM_H

#include "kernels/operations/product.h"

SPT_BEGIN_C

extern const spt_operation spt_sddmm_operations[1];
#define SPT_SDDMM (&spt_sddmm_operations[0])

typedef struct spt_sddmm_operands {
    spt_scalar alpha;
    spt_scalar beta; /* if it is 0, c is not read */
    const void *x;
    const void *y;
    spt_strides x_strides;
    spt_strides y_strides;
    int64_t columns; /* with 0, X and Y are not read */
    void *c;         /* in the order of the matrix's entries */
} spt_sddmm_operands;

typedef spt_status spt_sddmm_function(spt_instance *instance, const spt_sddmm_operands *operands);
#define SPT_SDDMM_RUN(function) SPT_RUN_AS(spt_sddmm_function, function)

/* Allocates nothing. */
spt_status spt_sddmm_run(spt_instance *instance, const spt_sddmm_operands *operands);

SPT_END_C

#endif
