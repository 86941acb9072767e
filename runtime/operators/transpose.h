/* Explicit transposes, so that a kernel which knows only A x can run op(A) x. */
#ifndef SPT_RUNTIME_OPERATORS_TRANSPOSE_H
#define SPT_RUNTIME_OPERATORS_TRANSPOSE_H

#include "kernels/common/transpose.h"
#include "runtime/operators/operator.h"

SPT_BEGIN_C

/* The same problem without a transpose: its matrix is op(A), in scratch arrays of `memory`, and its
 * origin leads back to the values as they are given. A row's columns ascend, and repeats keep their
 * order. After a failure too, the caller frees `memory`. */
spt_status spt_transpose_spec(spt_workspace *memory, const spt_operator_spec *spec,
                              spt_operator_spec *transposed);

/* Writes the matrix's values, as `origin` makes them from those that are given. */
spt_status spt_move_values(spt_device *device, const void *given, spt_origin origin,
                           const spt_matrix *matrix);

/* The same into new scratch. */
spt_status spt_gather_values(spt_workspace *memory, const void *given, spt_origin origin,
                             spt_matrix *matrix);

SPT_END_C

#endif
