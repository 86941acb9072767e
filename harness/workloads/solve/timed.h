/* One solve, timed from the matrix on the device to the solution, and judged on the host. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_TIMED_H
#define SPT_HARNESS_WORKLOADS_SOLVE_TIMED_H

#include "harness/workload.h"
#include "harness/workloads/solve/system.h"
#include "kernels/variant.h"
#include "results/store/solves.h"
#include "runtime/solvers/settings.h"

/* A system on a device. The caller sets the members down to `matrix`, and the rest to zeros. */
typedef struct spt_posed_system {
    spt_system host;
    spt_context *context;
    spt_solver_options options;
    const spt_matrix *matrix; /* on the device, in the precision of the solve */
    spt_solve_settings settings;
    void *b;
    void *x;             /* under LOBPCG, the eigenvectors, column by column */
    double *eigenvalues; /* on the host; NULL under other methods */
    void *host_x;        /* as of the last judgement */
} spt_posed_system;

static inline int spt_solution_columns(const spt_posed_system *system) {
    return (int)spt_max(system->options.eigenvalues, 1);
}

/* Sends b, and takes the vectors from `memory`. */
spt_status spt_posed_system_open(spt_posed_system *system, spt_workspace *memory);
void spt_posed_system_free(const spt_posed_system *system);

typedef struct spt_solver_recipe {
    spt_variant_name preconditioner;
    const char *product; /* NULL for the selector's; a baseline has its own */
    bool is_baseline;
} spt_solver_recipe;

/* Makes a solver and runs a few iterations, so that no timed solve pays for opening libraries and
 * loading code. In both calls, the caller destroys *solver even after a failure. */
spt_status spt_warm_up_solver(const spt_posed_system *system, const spt_solver_recipe *recipe,
                              spt_solver **solver);

/* Fills in the record, but for its history, with the solver's own word on the outcome. Falling
 * short of the tolerance is no failure. With `limits`, it declines once the solve passes them, or
 * makes no more progress. */
spt_status spt_time_solve(const spt_posed_system *system, const spt_solver_recipe *recipe,
                          const spt_call_limits *limits, spt_solver **solver,
                          spt_solve_record *record);

/* Computes the true residual of the last solve on the host, which overrules the solver's own. */
spt_status spt_judge_solve(const spt_posed_system *system, spt_solve_record *record);

#endif
