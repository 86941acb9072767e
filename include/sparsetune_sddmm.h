/* SDDMM: X Y^T, computed only where a sparse matrix has entries. sparsetune.h includes this. */
#ifndef SPARSETUNE_H
#include "sparsetune.h"
#endif

#ifndef SPARSETUNE_SDDMM_H
#define SPARSETUNE_SDDMM_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct spt_sddmm_plan spt_sddmm_plan;

/* Chooses a variant for the pattern, whose values are not read and may be NULL. `options` may be
 * NULL. Its variant, borrow, memory_limit, expected_calls, dense_cols and dense_order apply; a
 * transpose or one triangle is SPT_ERROR_DECLINED, and so are 2^31 - 2^20 entries or more. */
SPT_API spt_status spt_sddmm_plan_create(spt_sddmm_plan **plan, spt_context *context,
                                         const spt_csr *pattern, const spt_options *options);

/* For the pattern's entry e at (i, j): c[e] = alpha (row i of X) . (row j of Y) + beta c[e], with
 * nothing conjugated. So c is laid out like the pattern's values, and each repeat gets the whole
 * result. X has a row for each of the pattern's rows, and Y one for each of its columns. They may
 * differ in order and may overlap, but c lies outside both. Those are on the context's device, and
 * the scalars on the host. With beta = 0, c is not read; with alpha = 0, X and Y are not. It is
 * ordered on the context's stream and allocates nothing, so a graph can capture it. */
SPT_API spt_status spt_sddmm(spt_sddmm_plan *plan, const void *alpha, const spt_dense *x,
                             const spt_dense *y, const void *beta, void *c);

/* Valid as long as the plan. */
SPT_API const char *spt_sddmm_plan_variant(const spt_sddmm_plan *plan);

/* The memory that the plan keeps on its device. */
SPT_API int64_t spt_sddmm_plan_bytes(const spt_sddmm_plan *plan);

/* Waits as spt_plan_destroy does. NULL is allowed. */
SPT_API void spt_sddmm_plan_destroy(spt_sddmm_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
