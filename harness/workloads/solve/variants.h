/* The ways to run a solve: each preconditioner on the selector's product, and a few of them on the
 * baseline's product, which fuses nothing. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_VARIANTS_H
#define SPT_HARNESS_WORKLOADS_SOLVE_VARIANTS_H

#include "harness/workloads/solve/timed.h"

#define SPT_BASELINE_PREFIX "baseline_"

/* NULL past the last. Strong preconditioners come first, so that a sweep soon has a time by which
 * to give up the slow. */
const spt_kernel *spt_solve_kernel_at(spt_device_kind device, int at);

/* The vendor's default SpMV on a GPU, and plain CSR on a CPU. */
const char *spt_baseline_product(spt_device_kind device);

/* For a variant of those kernels, or `auto`. */
spt_solver_recipe spt_recipe_of(const spt_variant *variant);

#endif
