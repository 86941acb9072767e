/* One run of a Krylov method on A x = b, from x = 0, where A is any operator. */
#ifndef SPT_RUNTIME_SOLVERS_KRYLOV_H
#define SPT_RUNTIME_SOLVERS_KRYLOV_H

#include "runtime/solvers/method.h"

/* Hears of each look at the device, and of how many iterations were queued since the last. The
 * first look is at the start, which counts as one. It may change the run's max_iterations. */
typedef struct spt_krylov_monitor {
    spt_status (*hear)(void *listener, spt_krylov *solver, int queued);
    void *listener;
} spt_krylov_monitor;

int spt_products_per_iteration(spt_method method);

/* Takes the vectors from `memory`. `a` is square, and on the current device. Of the settings, the
 * method, the type and the restart are fixed from now on. */
spt_status spt_krylov_open(spt_krylov *solver, spt_workspace *memory, spt_operator *a,
                           const spt_solve_settings *settings);

/* Solves for solver->b, which it spoils. Leaves the solution in solver->x, and how it ended in
 * solver->seen. `m` may be NULL. */
spt_status spt_krylov_run(spt_krylov *solver, spt_operator *m, const spt_solve_settings *settings,
                          spt_krylov_monitor monitor);

/* The solver's own norm, for an iteration since the look before the last. */
double spt_krylov_residual(const spt_krylov *solver, int iteration);

/* How many more iterations the run should take, at the rate of the last few; or infinity. */
double spt_krylov_iterations_left(const spt_krylov *solver);

#endif
