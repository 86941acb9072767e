/* Solving A x = b to a true residual.
 *
 * A Krylov method's own residual drifts away from b - A x. So each run of it solves for a
 * correction to x, b - A x is then computed afresh, and another run follows as long as that pays.
 * An initial guess is the x before the first run. */
#ifndef SPT_RUNTIME_SOLVERS_LINEAR_H
#define SPT_RUNTIME_SOLVERS_LINEAR_H

#include "runtime/solvers/escalation.h"
#include "runtime/solvers/krylov.h"
#include "runtime/solvers/log.h"

/* Must not move once open. */
typedef struct spt_linear_solver {
    spt_krylov krylov;
    void *x; /* scaled */
} spt_linear_solver;

/* One solve's question. The vectors are on the device. */
typedef struct spt_linear_system {
    spt_solve_settings settings;
    const spt_vector_tuning *tuning; /* may be NULL */
    int exponent;                    /* the operator is 2^exponent A */
    const void *b;
    const void *x0; /* NULL for zeros */
    void *x;
    /* Each is NULL for no preconditioner. A breakdown with one brings on the next. */
    spt_operator *const *preconditioners;
    int count;
    /* Unless the stage is final, `advance` is called when it ends. That puts the next one's
     * preconditioners in their place. */
    spt_stage stage;
    spt_status (*advance)(void *owner, spt_stage *stage, int *count);
    void *owner;
} spt_linear_system;

/* As spt_krylov_open. */
spt_status spt_linear_open(spt_linear_solver *solver, spt_workspace *memory, spt_operator *a,
                           const spt_solve_settings *settings);

/* Waits. Not converging is no failure: the log says so. `used` is the last preconditioner's place.
 */
spt_status spt_linear_solve(spt_linear_solver *solver, const spt_linear_system *system,
                            spt_solve_log *log, int *used);

#endif
