/* A whole iterative solve. Its variants are the preconditioners, which the runtime describes. */
#ifndef SPT_KERNELS_OPERATIONS_SOLVE_H
#define SPT_KERNELS_OPERATIONS_SOLVE_H

#include "kernels/operations/operation.h"

extern const spt_operation spt_solve_operations[1];
#define SPT_SOLVE (&spt_solve_operations[0])

enum { SPT_METHOD_ARGUMENT };

/* By spt_method, ending in NULL. */
extern const char *const spt_method_names[];

SPT_INLINE bool spt_needs_hermitian(spt_method method) {
    return method == SPT_CG || method == SPT_LOBPCG;
}

#endif
