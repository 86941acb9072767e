/* Saying how a solve ended. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_OUTCOME_H
#define SPT_HARNESS_WORKLOADS_SOLVE_OUTCOME_H

#include "harness/workloads/solve/system.h"
#include "results/store/solves.h"
#include "runtime/solvers/settings.h"

/* Sets the record's outcome and counts. The true residual is the host's, which overrules the
 * solver's own. `x` is on the host. */
void spt_solve_evaluate(const spt_solver_report *report, const spt_solve_settings *settings,
                        const spt_system *system, const void *x, spt_solve_record *record);

#endif
