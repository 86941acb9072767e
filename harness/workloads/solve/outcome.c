#include "harness/workloads/solve/outcome.h"

#include <math.h>
#include <stdio.h>

#include "harness/workloads/solve/residual.h"
#include "kernels/operations/solve.h"

void spt_solve_evaluate(const spt_solver_report *report, const spt_solve_settings *settings,
                        const spt_system *system, const void *x, spt_solve_record *record) {
    record->method = spt_method_names[settings->method];
    record->iterations = report->iterations;
    record->products = report->products;
    record->rhs_norm = system->b_norm;
    record->tolerance = fmax(settings->atol, settings->rtol * system->b_norm);
    record->true_residual = spt_system_residual(system, settings->type, x);
    record->outcome = report->outcome;
    (void)snprintf(record->reason, sizeof record->reason, "%s", report->reason);
    if (report->outcome != SPT_SOLVE_CONVERGED && report->outcome != SPT_SOLVE_INACCURATE) {
        return;
    }
    if (record->true_residual <= record->tolerance) {
        record->outcome = SPT_SOLVE_CONVERGED;
        record->reason[0] = '\0';
    } else {
        record->outcome = SPT_SOLVE_INACCURATE;
        (void)snprintf(
            record->reason, sizeof record->reason,
            "the tolerance is %.3g, but the true residual stays at %.3g: %s cannot reach it",
            record->tolerance, record->true_residual, spt_value_type_name(settings->type));
    }
}
