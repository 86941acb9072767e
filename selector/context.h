/* A device and a profile, behind the public spt_context. */
#ifndef SPT_SELECTOR_CONTEXT_H
#define SPT_SELECTOR_CONTEXT_H

#include "selector/profile.h"

SPT_BEGIN_C

struct spt_context {
    spt_device *device;
    spt_profile *profile; /* NULL until one is loaded */
};

/* spt_context_create, with the profile at `path` (none if NULL) whatever the environment says. */
spt_status spt_context_open(spt_context **context, const char *device, const char *path);

SPT_END_C

#endif
