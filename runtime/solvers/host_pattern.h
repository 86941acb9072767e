/* A pattern where host code can read it. On a CPU, that is the pattern itself. */
#ifndef SPT_RUNTIME_SOLVERS_HOST_PATTERN_H
#define SPT_RUNTIME_SOLVERS_HOST_PATTERN_H

#include "core/matrix.h"
#include "core/workspace.h"

/* Must not move once open. */
typedef struct spt_host_pattern {
    spt_matrix a;
    spt_workspace *memory; /* on the host: one of the next two */
    spt_workspace *outer;
    spt_workspace own;
} spt_host_pattern;

/* Close it even after a failure. */
spt_status spt_host_pattern_open(spt_host_pattern *host, spt_workspace *outer, const spt_matrix *a);

/* Passes a failure on. Otherwise `made`, unless it is NULL, is a pattern in host->memory, and
 * becomes one in the outer workspace. */
spt_status spt_host_pattern_close(spt_host_pattern *host, spt_status status, spt_matrix *made);

#endif
