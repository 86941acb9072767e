/* For `select`: what a plan for an exact triangular solve chooses, and why. */
#ifndef SPT_CLI_SOLVE_PREVIEW_H
#define SPT_CLI_SOLVE_PREVIEW_H

#include "harness/task.h"
#include "runtime/api/preview.h"

/* Like spt_preview_plan. The matrix keeps its own diagonal, as it would in a program. */
spt_status cli_preview_solve(spt_context *context, const spt_matrix *matrix, const spt_task *task,
                             const spt_options *options, const char *save, spt_preview *preview);

#endif
