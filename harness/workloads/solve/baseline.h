/* The solver that ours is measured against: the same method with nothing fused. On a GPU its
 * product, its exact factors and their solves are the vendor's defaults. On a CPU its product is
 * plain CSR. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_BASELINE_H
#define SPT_HARNESS_WORKLOADS_SOLVE_BASELINE_H

#include "core/device.h"
#include "core/matrix.h"
#include "sparsetune_solver.h"

/* The name of an SpMM variant where LOBPCG takes blocks, and otherwise of an SpMV variant. */
const char *spt_baseline_product(spt_device_kind device, const spt_solver_options *settings);

/* As spt_solver_create, for a matrix on the device. The caller destroys *solver even after a
 * failure. */
spt_status spt_baseline_solver_create(spt_solver **solver, spt_context *context,
                                      const spt_matrix *matrix, spt_solver_options settings,
                                      spt_options options);

#endif
