/* Products without a plan, for a matrix that is used once. sparsetune.h does not include this.
 *
 * All arrays are on the context's device, indices count from 0, and the values are real. The calls
 * are ordered on the context's stream and never wait, so a graph can capture them. They leave the
 * context unchanged, so threads may share one for them, unless it has the caller's allocator.
 *
 * No index leads outside the arrays. On a CPU a bad one is SPT_ERROR_INVALID. A GPU cannot report
 * it, and puts NaN in C. */
#ifndef SPARSETUNE_UNPLANNED_H
#define SPARSETUNE_UNPLANNED_H

#include "sparsetune.h"

#ifdef __cplusplus
extern "C" {
#endif

/* C = op(A) B, where B and C are row-major and lie apart, and the indices are SPT_I32. The
 * transpose of a CSR, and triplets, take f32 or f64, and a GPU sums them in no fixed order.
 * Otherwise a GPU also takes the half types. Anything else is SPT_ERROR_DECLINED. */
SPT_API spt_status spt_csr_spmm(spt_context *context, spt_transpose op, const spt_csr *a,
                                const spt_dense *b, const spt_dense *c);
SPT_API spt_status spt_coo_spmm(spt_context *context, spt_transpose op, const spt_coo *a,
                                const spt_dense *b, const spt_dense *c);

/* Copies A in one pass, with its indices narrowed to SPT_I32. One that does not fit becomes -1. */
SPT_API spt_status spt_csr_copy(spt_context *context, const spt_csr *a, int32_t *row_ptr,
                                int32_t *col_idx, void *values);
SPT_API spt_status spt_coo_copy(spt_context *context, const spt_coo *a, int32_t *row_idx,
                                int32_t *col_idx, void *values);

#ifdef __cplusplus
}
#endif

#endif
