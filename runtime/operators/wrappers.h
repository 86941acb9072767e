/* The kinds of operator. Each function replaces *op by a wrapper around it, which reserves its
 * memory but allocates none. The caller destroys *op, after a failure too. */
#ifndef SPT_RUNTIME_OPERATORS_WRAPPERS_H
#define SPT_RUNTIME_OPERATORS_WRAPPERS_H

#include "runtime/operators/operator.h"

SPT_BEGIN_C

/* The innermost, for which *op starts as NULL. Gives its instance too. */
spt_status spt_wrap_instance(spt_operator **op, const spt_variant *variant,
                             const spt_problem *problem, const spt_instance **instance);

/* Another innermost one: a caller's function, which takes only vectors and beta = 0. `role` names
 * it in messages. It needs no preparing. */
spt_status spt_wrap_callback(spt_operator **op, spt_device *device, spt_value_type type,
                             int32_t rows, spt_apply_function *apply, void *user, const char *role);

/* Its `values` are in CSR order. With `readable`, it can be read back. */
spt_status spt_wrap_csr_copy(spt_operator **op, const spt_problem *problem, bool readable);

/* It writes to the `values` of *op, which must have them. */
spt_status spt_wrap_permuted(spt_operator **op, spt_origin origin);

/* These two go around an SpMV, whose scalars are on the host. `scratch` is the spec's. */
spt_status spt_wrap_epilogue(spt_operator **op, bool device_scalars, spt_column_room *scratch);
spt_status spt_wrap_columns(spt_operator **op, spt_column_room *scratch);

/* In place of those, where the instance inside shares its arrays with an SpMM kernel. */
spt_status spt_wrap_shared_spmm(spt_operator **op, const spt_instance *instance);

/* The rest join operators that are ready, and own them even after a failure. */

/* Vectors go to `for_vectors`, and dense matrices to *op. */
spt_status spt_wrap_paired(spt_operator **op, spt_operator *for_vectors);

/* A term of a split operator. Parts may share rows, or leave some out. */
typedef struct spt_operator_part {
    spt_operator *op; /* takes any dense matrix */
    int32_t first_row;
    int32_t first_col;
    int64_t first_value; /* where its values start, among those of an update */
} spt_operator_part;

/* The sum of `count` parts, of which there is at least one. *op starts as NULL. */
spt_status spt_wrap_split(spt_operator **op, const spt_operator_part *parts, int count,
                          int32_t rows, int32_t cols);

SPT_END_C

#endif
