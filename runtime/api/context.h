/* Making a context. */
#ifndef SPT_RUNTIME_API_CONTEXT_H
#define SPT_RUNTIME_API_CONTEXT_H

#include "runtime/api/handles.h"

SPT_BEGIN_C

/* spt_context_create, with the profile at `path` (none if NULL) and not SPARSETUNE_PROFILE's. */
spt_status spt_context_open(spt_context **context, const char *device, const char *path);

/* Gives a GPU's context the scratch memory of its reductions, unless it has that. */
spt_status spt_context_have_scratch(spt_context *context);

SPT_END_C

#endif
