/* The command `solve`: its sides are verified, timed in turns, and stored as one run. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_SOLVE_H
#define SPT_HARNESS_WORKLOADS_SOLVE_SOLVE_H

#include "harness/workloads/solve/report.h"

/* Not converging is no failure. Free the report even after one. */
spt_status spt_solve(const spt_solve_job *job, spt_solve_report *report);

#endif
