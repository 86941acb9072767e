/* Vector operations on an operator's device, for single vectors like its y. */
#ifndef SPT_RUNTIME_OPERATORS_VECTORS_H
#define SPT_RUNTIME_OPERATORS_VECTORS_H

#include "kernels/vector/vector.h"
#include "runtime/operators/operator.h"

/* With the default block size. Only a reduction on a GPU needs `scratch`. */
spt_status spt_run_vector_call(spt_device *device, spt_vector_scratch *scratch,
                               spt_vector_call call);

/* The same, with the shape of the operator's y. */
spt_status spt_run_on_rows(const spt_operator *op, spt_location scalars,
                           spt_vector_scratch *scratch, spt_vector_call call);

/* The same from the operation's name and the fields of its call, with scalars on the host. */
#define SPT_ON_ROWS(op, scratch, name, ...)                                                        \
    spt_run_on_rows(op, SPT_HOST, scratch, (spt_vector_call){SPT_VECTOR_##name, __VA_ARGS__})

/* Points to a real number in the operator's type, until the enclosing block ends. */
#define SPT_REAL(op, re) ((const spt_scalar[]){spt_scalar_of((op)->types.vector, re, 0)})

/* Leaves *scratch NULL on a CPU. */
spt_status spt_take_vector_scratch(spt_workspace *memory, spt_lifetime lifetime,
                                   spt_vector_scratch **scratch);

/* to = 2^exponent from, even where the type cannot hold that factor. They may be the same. */
spt_status spt_scale_by_power(spt_device *device, spt_vectors shape, int exponent, const void *from,
                              void *to);

/* The largest modulus; NaN if there is one. Waits. */
spt_status spt_largest_of(spt_device *device, spt_vectors shape, spt_vector_scratch *scratch,
                          const void *values, double *largest);

/* The lowest decile of the moduli that are not 0, from a sample, or Inf if that has none. Spoils
 * `work`, which is as long as `values`. Waits. */
spt_status spt_lowest_decile_of(spt_device *device, spt_vectors shape, const void *values,
                                void *work, double *decile);

#endif
