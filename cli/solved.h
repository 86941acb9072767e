/* What came of `solve`, as text and as JSON. */
#ifndef SPT_CLI_SOLVED_H
#define SPT_CLI_SOLVED_H

#include "cli/cli.h"
#include "harness/workloads/solve/report.h"

void cli_print_solve(const spt_solve_job *job, const spt_solve_report *report);

json_t *cli_solve_json(const spt_solve_job *job, const spt_solve_report *report);

#endif
