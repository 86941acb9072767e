/* A finished solve as a run of the database. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_REPORT_H
#define SPT_HARNESS_WORKLOADS_SOLVE_REPORT_H

#include "harness/workloads/solve/solve.h"

/* `rhs_name` stands for b in `op_args`, and `product` is the work in one product. */
spt_status spt_solve_report_store(spt_solve_report *report, const spt_solve_job *job,
                                  spt_device *device, const char *rhs_name, spt_counts product,
                                  spt_store *store);

#endif
