#include "runtime/solvers/log.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"

void spt_log_begin(spt_solve_log *log) {
    spt_solver_report *report = &log->report;
    report->iterations = report->products = log->count = 0;
    report->rhs_norm = report->tolerance = report->true_residual = NAN;
    log->is_stopped = false;
    log->start_us = spt_now_us();
    spt_log_end(log, SPT_SOLVE_NOT_CONVERGED, "no solve has ended");
}

static bool grow(double **array, int64_t room) {
    double *grown = realloc(*array, (size_t)room * sizeof *grown);
    *array = grown != NULL ? grown : *array;
    return grown != NULL;
}

spt_status spt_log_add(spt_solve_log *log, double norm, double elapsed_us) {
    if (log->count == log->room) {
        const int64_t room = 2 * log->room + 1024;
        const bool has_room = grow(&log->norms, room) && grow(&log->times_us, room);
        log->report.residuals = log->norms;
        log->report.elapsed_us = log->times_us;
        SPT_CHECK(has_room, SPT_ERROR_MEMORY, "out of host memory for the residuals");
        log->room = room;
    }
    log->norms[log->count] = norm;
    log->times_us[log->count] = elapsed_us;
    log->report.iterations = log->count++;
    if (log->monitor != NULL && !log->is_stopped) {
        log->is_stopped = log->monitor(log->monitor_user, log->report.iterations, norm) != 0;
    }
    return SPT_OK;
}

void spt_log_end(spt_solve_log *log, spt_solve_outcome outcome, const char *reason, ...) {
    va_list arguments;
    va_start(arguments, reason);
    (void)vsnprintf(log->reason, sizeof log->reason, reason, arguments);
    va_end(arguments);
    log->report.outcome = outcome;
    log->report.reason = log->reason;
}

void spt_log_free(spt_solve_log *log) {
    free(log->norms);
    free(log->times_us);
}
