/* Making a plan. */
#ifndef SPT_RUNTIME_API_PLAN_H
#define SPT_RUNTIME_API_PLAN_H

#include "runtime/api/handles.h"
#include "runtime/selector/explanation.h"

SPT_BEGIN_C

/* Frees scratch memory and waits, so that nothing is left on a stream that the caller may replace,
 * and nothing still uses the caller's arrays. An earlier failure keeps its message. */
spt_status spt_plan_finish(spt_workspace *memory, spt_status status);

/* spt_plan_create, or with `solve` spt_plan_create_inverse. It also fills `explanation` unless that
 * is NULL, even if it then fails. */
spt_status spt_plan_create_explained(spt_plan **plan, spt_context *context, const spt_csr *matrix,
                                     const spt_inverse_options *solve, const spt_options *options,
                                     spt_explanation *explanation);

/* For a matrix that an import gave: a plan for products, or with `how` for solves. */
spt_status spt_plan_create_imported(spt_plan **plan, spt_context *context, const spt_matrix *matrix,
                                    spt_inversion *how, const spt_options *options);

/* A plan that only owns a callback's operator, even after a failure, so that it is destroyed as
 * plans are. No caller sees it. */
spt_status spt_plan_around(spt_plan **plan, spt_context *context, spt_operator *op);

SPT_END_C

#endif
