/* The incomplete factorisations, on a given pattern.
 *
 * ILU(0) gives a unit lower L and an upper U, whose product equals A on A's pattern. Each entry of
 * the result is L's or U's. IC(0) reads only the lower triangle, and the real part of its diagonal,
 * and gives there an L such that L L^H equals A on that pattern. It leaves the rest as it was
 * given.
 *
 * The matrix is square, a row's columns strictly ascend, and every row has its diagonal. */
#ifndef SPT_KERNELS_OPERATIONS_FACTOR_H
#define SPT_KERNELS_OPERATIONS_FACTOR_H

#include "kernels/kernel.h"

SPT_BEGIN_C

extern const spt_operation spt_ilu0_operations[1];
extern const spt_operation spt_ic0_operations[1];
#define SPT_ILU0 (&spt_ilu0_operations[0])
#define SPT_IC0 (&spt_ic0_operations[0])

/* 0 asks for the exact factors. Any other number asks for that many of Chow and Patel's sweeps,
 * each of which computes every entry from the last sweep's. The first starts from A's triangles,
 * with L's columns divided by A's diagonal, or in IC by its roots. Only a kernel with the format
 * SPT_SWEEPING_FORMAT takes sweeps, and it takes nothing else. */
enum { SPT_SWEEPS_ARGUMENT };
#define SPT_SWEEPING_FORMAT "sweeps"

typedef struct spt_factor_operands {
    const void *values; /* in the matrix's order, on the device */
    void *factors;      /* likewise; it may be `values` */
    /* On the device: the first row whose pivot is zero or not finite, or in IC not positive; else
     * -1. The factors are then undefined. */
    int32_t *broken_row;
} spt_factor_operands;

typedef spt_status spt_factor_function(spt_instance *instance, const spt_factor_operands *operands);
#define SPT_FACTOR_RUN(function) SPT_RUN_AS(spt_factor_function, function)

/* Ordered on the device's stream. Allocates nothing and never waits. The matrix has rows. */
spt_status spt_factor_run(spt_instance *instance, const spt_factor_operands *operands);

SPT_END_C

#endif
