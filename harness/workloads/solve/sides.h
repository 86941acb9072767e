/* What `solve` sets against each other: two products under one preconditioner, or in a sweep
 * several preconditioners and the baselines. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_SIDES_H
#define SPT_HARNESS_WORKLOADS_SOLVE_SIDES_H

#include "harness/workloads/solve/report.h"

/* Gives the report its sides, and the names in its arguments, whose settings must be there. */
spt_status spt_name_sides(const spt_solve_job *job, spt_device_kind device,
                          spt_solve_report *report);

#endif
