/* y = op(A) x, and C = op(A) B, where B is x times the columns' factors. Other operations whose
 * instances are operators share the following with them. */
#ifndef SPT_HARNESS_WORKLOADS_PRODUCT_H
#define SPT_HARNESS_WORKLOADS_PRODUCT_H

#include "harness/workload.h"
#include "runtime/operators/operator.h"

extern const spt_task_option spt_transpose_option;
extern const spt_task_option spt_dense_cols_option;
extern const spt_task_option spt_order_option;

/* A `create` whose object is an spt_operator. It takes `auto`. */
spt_status spt_prepare_operator(const spt_trial *trial, const spt_variant *variant,
                                spt_prepared *prepared);

#endif
