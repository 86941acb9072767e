/* Making a plan for SDDMM, with a record of the choice. */
#ifndef SPT_RUNTIME_API_SDDMM_H
#define SPT_RUNTIME_API_SDDMM_H

#include "runtime/selector/explanation.h"

/* spt_sddmm_plan_create. `why` may be NULL. Unless a variant is forced, it ends with the chosen. */
spt_status spt_sddmm_plan_create_explained(spt_sddmm_plan **plan, spt_context *context,
                                           const spt_csr *pattern, const spt_options *given,
                                           spt_explanation *why);

#endif
