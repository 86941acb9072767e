/* The ways to run a solve: each preconditioner on the selector's product, and a few of them in the
 * baseline's solver. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_VARIANTS_H
#define SPT_HARNESS_WORKLOADS_SOLVE_VARIANTS_H

#include "harness/workloads/solve/timed.h"

#define SPT_BASELINE_PREFIX "baseline_"

/* NULL past the last. The likely winners come first, so that a sweep soon has a time by which to
 * give up the slow. */
const spt_kernel *spt_solve_kernel_at(spt_device_kind device, int at);

/* For a variant of those kernels, or `auto`. */
spt_solver_recipe spt_recipe_of(const spt_variant *variant);

#endif
