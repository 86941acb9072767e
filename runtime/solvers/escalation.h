/* On a GPU, "auto" starts with Jacobi, which sets up in no time and whose iterations are the
 * cheapest. Only a solve that proves slow gets a stronger preconditioner, which the solver then
 * keeps. */
#ifndef SPT_RUNTIME_SOLVERS_ESCALATION_H
#define SPT_RUNTIME_SOLVERS_ESCALATION_H

#include "runtime/solvers/settings.h"

typedef struct spt_escalation {
    int limit;  /* the iterations within which Jacobi should converge; 0 for any number */
    int period; /* between the checks of that */
} spt_escalation;

/* The stronger preconditioner's name; NULL if there is none for these. */
const char *spt_stronger_preconditioner(const spt_solve_settings *settings, bool is_resident);

spt_escalation spt_escalation_of(const spt_solve_settings *settings, int32_t rows);

/* At a check. */
bool spt_is_too_slow(spt_escalation escalation, int64_t iterations, double iterations_left);

#endif
