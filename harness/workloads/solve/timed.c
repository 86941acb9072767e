#include "harness/workloads/solve/timed.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/clock.h"
#include "harness/workloads/solve/baseline.h"
#include "harness/workloads/solve/residual.h"
#include "kernels/operations/solve.h"
#include "runtime/api/solver.h"

/* Enough for a first run to load all the code that the timed ones need. */
enum { WARM_UP_ITERATIONS = 2 };

/* Restarted GMRES has stagnated if so many cycles leave this much of the residual. The other
 * methods' residuals may stay level for long, and then fall. */
enum { STAGNATION_CYCLES = 10 };
static const double STAGNATION_SHARE = 0.99;

static int64_t vector_bytes(const spt_posed_system *system) {
    return system->matrix->rows * spt_value_bytes(system->matrix->type);
}

static int64_t solution_bytes(const spt_posed_system *system) {
    return spt_solution_columns(system) * vector_bytes(system);
}

spt_status spt_posed_system_open(spt_posed_system *system, spt_workspace *memory) {
    const spt_value_type type = system->matrix->type;
    const int64_t bytes = vector_bytes(system);
    system->settings = spt_settings_of(&system->options, type);
    system->host_x = malloc((size_t)solution_bytes(system));
    const bool is_eigen = system->options.method == SPT_LOBPCG;
    system->eigenvalues = is_eigen ? calloc(SPT_MAX_EIGENVALUES, sizeof(double)) : NULL;
    SPT_CHECK(system->host_x != NULL && (!is_eigen || system->eigenvalues != NULL),
              SPT_ERROR_MEMORY, "out of host memory for the solution");
    for (int32_t row = 0; row < system->matrix->rows; row++) {
        spt_value_set(type, system->host_x, row, system->host.b[row]);
    }
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, &system->b, bytes));
    SPT_TRY(spt_take_bytes(memory, SPT_KEPT, &system->x, solution_bytes(system)));
    SPT_TRY(spt_device_copy(memory->device, system->b, system->host_x, bytes));
    return spt_device_sync(memory->device);
}

void spt_posed_system_free(const spt_posed_system *system) {
    free(system->host_x);
    free(system->eigenvalues);
    free(system->host.b);
}

static spt_status set_up(const spt_posed_system *system, const spt_solver_recipe *recipe,
                         spt_solver_options settings, spt_solver **solver) {
    const spt_csr csr = spt_matrix_as_csr(system->matrix, SPT_DEVICE);
    spt_options options = SPT_OPTIONS_INIT;
    settings.preconditioner = recipe->preconditioner.text;
    options.variant = recipe->product;
    options.borrow = 1;
    return recipe->is_baseline
               ? spt_baseline_solver_create(solver, system->context, system->matrix, settings,
                                            options)
               : spt_solver_create(solver, system->context, &csr, &settings, &options);
}

static spt_status run(const spt_posed_system *system, spt_solver *solver) {
    const int32_t rows = system->matrix->rows;
    const spt_dense x = {rows, spt_solution_columns(system), rows, system->x, SPT_COL_MAJOR};
    const spt_status status = system->eigenvalues != NULL
                                  ? spt_solver_eigenpairs(solver, NULL, system->eigenvalues, &x)
                                  : spt_solver_solve(solver, system->b, NULL, system->x);
    return status == SPT_ERROR_NOT_CONVERGED ? SPT_OK : status;
}

spt_status spt_warm_up_solver(const spt_posed_system *system, const spt_solver_recipe *recipe,
                              spt_solver **solver) {
    SPT_TRY(set_up(system, recipe, system->options, solver));
    SPT_TRY(spt_solver_set_tolerances(*solver, system->settings.rtol, system->settings.atol,
                                      WARM_UP_ITERATIONS));
    SPT_TRY(run(system, *solver));
    if ((*solver)->plans.stage != SPT_STAGE_JACOBI) {
        return SPT_OK;
    }
    SPT_TRY(spt_solver_plans_advance(&(*solver)->plans));
    return run(system, *solver);
}

typedef struct watch {
    double deadline_us;
    double give_up_us;
    int64_t period; /* iterations between looks at the progress; 0 for none */
    double earlier; /* the residual at the last look */
    const char *cause;
} watch;

static int look(void *user, int64_t iteration, double residual) {
    watch *w = user;
    const double now_us = spt_now_us();
    if (w->period > 0 && iteration % w->period == 0) {
        w->cause = residual > STAGNATION_SHARE * w->earlier ? "stagnated" : NULL;
        w->earlier = residual;
    }
    w->cause = now_us > w->deadline_us  ? "reached the time limit"
               : now_us > w->give_up_us ? SPT_GIVEN_UP
                                        : w->cause;
    return w->cause != NULL;
}

static void copy_report(const spt_solver_report *report, spt_solve_record *record) {
    (void)snprintf(record->preconditioner, sizeof record->preconditioner, "%s",
                   report->preconditioner);
    (void)snprintf(record->product, sizeof record->product, "%s", report->product);
    (void)snprintf(record->fallback, sizeof record->fallback, "%s", report->fallback);
    (void)snprintf(record->reason, sizeof record->reason, "%s", report->reason);
    record->outcome = report->outcome;
    record->iterations = report->iterations;
    record->products = report->products;
}

spt_status spt_time_solve(const spt_posed_system *system, const spt_solver_recipe *recipe,
                          const spt_call_limits *limits, spt_solver **solver,
                          spt_solve_record *record) {
    const spt_solve_settings *settings = &system->settings;
    watch w = {.period = spt_is_fixed_work(settings) ? 0 : STAGNATION_CYCLES * settings->restart,
               .earlier = INFINITY};
    spt_solver_options options = system->options;
    options.monitor = limits != NULL ? look : NULL;
    options.monitor_user = &w;
    const double start_us = spt_now_us();
    SPT_TRY(set_up(system, recipe, options, solver));
    const double ready_us = spt_now_us();
    if (limits != NULL) {
        w.deadline_us = start_us + limits->total_us;
        w.give_up_us = ready_us + limits->give_up_us;
    }
    SPT_TRY(run(system, *solver));
    const double end_us = spt_now_us();
    const spt_solver_report *report = spt_solver_last_report(*solver);
    SPT_CHECK(w.cause == NULL || report->outcome == SPT_SOLVE_CONVERGED, SPT_ERROR_DECLINED,
              "%s after %lld iterations, at a relative residual of %.2g", w.cause,
              (long long)report->iterations, report->true_residual / report->rhs_norm);
    *record =
        (spt_solve_record){.method = spt_method_names[settings->method],
                           .is_baseline = recipe->is_baseline,
                           .rhs_norm = system->host.b_norm,
                           .tolerance = fmax(settings->atol, settings->rtol * system->host.b_norm),
                           .setup_us = ready_us - start_us,
                           .solve_us = end_us - ready_us};
    if (system->eigenvalues != NULL) {
        record->rhs_norm = report->rhs_norm;
        record->tolerance = report->tolerance;
    }
    copy_report(report, record);
    return SPT_OK;
}

spt_status spt_judge_solve(const spt_posed_system *system, spt_solve_record *record) {
    const spt_value_type type = system->settings.type;
    SPT_TRY(spt_device_read(system->context->device, system->host_x, system->x,
                            solution_bytes(system)));
    if (system->eigenvalues != NULL) {
        SPT_TRY(spt_eigenpairs_residual(system->host.a, type, system->eigenvalues, system->host_x,
                                        spt_solution_columns(system), &record->true_residual));
    } else {
        record->true_residual = spt_system_residual(&system->host, type, system->host_x);
    }
    if (record->outcome != SPT_SOLVE_CONVERGED && record->outcome != SPT_SOLVE_INACCURATE) {
        return SPT_OK;
    }
    if (record->true_residual <= record->tolerance) {
        record->outcome = SPT_SOLVE_CONVERGED;
        record->reason[0] = '\0';
    } else {
        record->outcome = SPT_SOLVE_INACCURATE;
        (void)snprintf(
            record->reason, sizeof record->reason,
            "the tolerance is %.3g, but the true residual stays at %.3g: %s cannot reach it",
            record->tolerance, record->true_residual, spt_value_type_name(type));
    }
    return SPT_OK;
}
