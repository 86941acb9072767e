/* On a GPU, "auto" starts with Jacobi, which sets up in no time and whose iterations are the
 * cheapest. Only a solve that proves slow gets a stronger preconditioner. The solver keeps that
 * one, unless it does worse and is not on course to converge. */
#ifndef SPT_RUNTIME_SOLVERS_ESCALATION_H
#define SPT_RUNTIME_SOLVERS_ESCALATION_H

#include "runtime/solvers/krylov.h"

typedef enum spt_stage { SPT_STAGE_FINAL, SPT_STAGE_JACOBI, SPT_STAGE_STRONGER } spt_stage;

/* One solve's stage, and how that began. */
typedef struct spt_escalation {
    spt_stage stage;
    int limit;  /* the iterations within which Jacobi should converge */
    int period; /* between the checks */
    int max_iterations;
    int64_t first_iteration;
    double first_residual;
    double
        earlier_rate; /* Jacobi's logarithmic change of the residual in an iteration; at most 0 */
} spt_escalation;

/* The stronger preconditioner's name; NULL if there is none for these. */
const char *spt_stronger_preconditioner(const spt_solve_settings *settings, bool is_resident);

/* Starts a stage, in a zeroed struct or after another. Settings that leave no room make it final.
 */
void spt_begin_stage(spt_escalation *e, spt_stage stage, const spt_solve_settings *settings,
                     int32_t rows, int64_t iterations, double residual);

/* At each look of a running solver, after so many iterations in all. `is_check` after each period.
 */
bool spt_should_end_stage(const spt_escalation *e, const spt_krylov *solver, int64_t iterations,
                          bool is_check);

#endif
