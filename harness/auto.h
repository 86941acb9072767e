/* `auto`: whatever the library picks for a problem, timed like any kernel. */
#ifndef SPT_HARNESS_AUTO_H
#define SPT_HARNESS_AUTO_H

#include "kernels/instance.h"

/* Only a name and flags: it is in no registry and has no functions. */
extern const spt_kernel spt_auto_kernel;

/* spt_instance_create, which for `auto` chooses first, with the default options and no profile. */
spt_status spt_create_entrant(spt_instance **instance, const spt_variant *variant,
                              const spt_problem *problem);

#endif
