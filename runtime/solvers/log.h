/* A solver's report, as it is being written. */
#ifndef SPT_RUNTIME_SOLVERS_LOG_H
#define SPT_RUNTIME_SOLVERS_LOG_H

#include "core/status.h"

enum { SPT_LOG_TEXT_BYTES = 256 };

/* Start from {0}, and do not move it. */
typedef struct spt_solve_log {
    spt_solver_report report;
    char reason[SPT_LOG_TEXT_BYTES];
    spt_monitor_function *monitor;
    void *monitor_user;
    bool is_stopped; /* by the monitor */
    double start_us;
    double *norms;
    double *times_us;
    int64_t count;
    int64_t room;
} spt_solve_log;

/* Forgets the last solve, but for the report's names. */
void spt_log_begin(spt_solve_log *log);

/* Adds the norm of the next iteration, the first being 0, and tells the monitor. */
spt_status spt_log_add(spt_solve_log *log, double norm, double elapsed_us);

SPT_PRINTF(3, 4)
void spt_log_end(spt_solve_log *log, spt_solve_outcome outcome, const char *reason, ...);

void spt_log_free(spt_solve_log *log);

#endif
