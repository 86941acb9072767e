/* The public iterative solvers. */
#include "runtime/api/solver.h"

#include <stdlib.h>

#include "runtime/api/arguments.h"
#include "runtime/api/import.h"
#include "runtime/api/multiply.h"

/* The selector is told of this many iterations in a solve that has a tolerance. */
enum { TYPICAL_ITERATIONS = 300 };

/* The caller's matrix, or its function. */
typedef struct source {
    const spt_csr *matrix;
    const spt_options *options;
    int64_t rows;
    spt_value_type type;
    spt_apply_function *multiply;
    void *user;
} source;

static int eigenvalues_of(const spt_solver_options *settings) {
    return (int)spt_max(settings->eigenvalues, 1);
}

static int64_t expected_products(const spt_solver_options *settings) {
    const int64_t iterations = settings->rtol == 0 && settings->atol == 0
                                   ? settings->max_iterations
                                   : spt_min(settings->max_iterations, TYPICAL_ITERATIONS);
    return spt_max(iterations * spt_products_per_iteration(settings->method), 1) *
           spt_min(settings->expected_solves, INT32_MAX);
}

static spt_status make_plans(spt_solver *solver, const source *a,
                             const spt_solver_options *settings) {
    SPT_TRY(spt_refuse_halves("a solver", a->matrix != NULL ? a->matrix->value_type : a->type));
    if (a->multiply != NULL) {
        SPT_TRY(spt_check_size("rows", a->rows, SPT_MAX_SIZE));
        SPT_TRY(spt_value_type_check(a->type));
        return spt_solver_plans_make_matrix_free(&solver->plans, (int32_t)a->rows, a->type,
                                                 a->multiply, a->user, settings);
    }
    spt_options options;
    SPT_TRY(spt_options_read(a->options, &options));
    options.scalar_location = SPT_HOST;
    options.dense_order = SPT_ROW_MAJOR;
    options.dense_cols =
        settings->method == SPT_LOBPCG ? spt_lobpcg_dense_cols(eigenvalues_of(settings)) : 0;
    options.expected_calls =
        options.expected_calls > 0 ? options.expected_calls : expected_products(settings);
    return spt_solver_plans_make(&solver->plans, a->matrix, settings, &options);
}

/* `used` counts among the usable preconditioners. */
static void name_plans(spt_solver *solver, int used) {
    const spt_solver_plans *plans = &solver->plans;
    spt_solver_report *report = &solver->log.report;
    spt_plan *usable[SPT_MAX_PRECONDITIONERS];
    (void)spt_solver_plans_usable(plans, usable);
    report->product = plans->product->name.text;
    report->preconditioner = usable[used] != NULL ? usable[used]->name.text : "none";
    report->fallback = plans->passed_over[0] != '\0'        ? plans->passed_over
                       : plans->preconditioners[0].is_stale ? plans->refused
                       : used == 0                          ? ""
                       : solver->settings.method == SPT_LOBPCG
                           ? "the first choice does not suit the matrix's lowest eigenvalues"
                           : "the solve broke down with the first choice";
}

/* The vectors belong to a wrapper of the product, so that they are freed as a plan's memory is. */
static spt_status open_solver(spt_solver *solver, const source *a,
                              const spt_solver_options *settings) {
    static const spt_operator_methods only_memory = {0};
    SPT_TRY(make_plans(solver, a, settings));
    spt_operator **op = &solver->plans.product->op;
    SPT_TRY(spt_wrap(op, &only_memory, sizeof **op));
    solver->settings = spt_settings_of(settings, (*op)->types.vector);
    solver->log.monitor = settings->monitor;
    solver->log.monitor_user = settings->monitor_user;
    spt_log_begin(&solver->log);
    name_plans(solver, 0);
    SPT_TRY(settings->method == SPT_LOBPCG
                ? spt_lobpcg_open(&solver->eigen, &(*op)->memory, *op, a->matrix != NULL,
                                  eigenvalues_of(settings))
                : spt_linear_open(&solver->linear, &(*op)->memory, *op, &solver->settings));
    if (solver->plans.resident.blocks > 0) {
        solver->linear.krylov.resident = solver->plans.resident;
        SPT_TRY(spt_resident_open(&solver->linear.krylov.resident, &(*op)->memory));
    }
    return spt_device_sync((*op)->device);
}

static spt_status create(spt_solver **solver, spt_context *context, const source *a,
                         const spt_solver_options *given) {
    spt_solver_options settings;
    SPT_CHECK(solver != NULL, SPT_ERROR_INVALID, "the place for the solver is NULL");
    *solver = NULL;
    SPT_CHECK(context != NULL, SPT_ERROR_INVALID, "the context is NULL");
    SPT_CHECK(a->matrix != NULL || a->multiply != NULL, SPT_ERROR_INVALID,
              "the matrix or its callback is NULL");
    SPT_TRY(spt_solver_options_read(given, &settings));
    int previous = 0;
    SPT_TRY(spt_device_enter(context->device, &previous));
    spt_solver *made = calloc(1, sizeof *made);
    spt_status status = SPT_ERROR_MEMORY;
    if (made != NULL) {
        made->plans.context = context;
        status = open_solver(made, a, &settings);
    }
    spt_device_leave(context->device, previous);
    SPT_CHECK(made != NULL, status, "out of host memory while making a solver");
    if (status == SPT_OK) {
        *solver = made;
    } else {
        spt_solver_destroy(made);
    }
    return status;
}

spt_status spt_solver_create(spt_solver **solver, spt_context *context, const spt_csr *matrix,
                             const spt_solver_options *settings, const spt_options *options) {
    SPT_RETURN_KEEPING_ERROR(
        create(solver, context, &(source){.matrix = matrix, .options = options}, settings));
}

spt_status spt_solver_create_matrix_free(spt_solver **solver, spt_context *context, int64_t rows,
                                         spt_value_type value_type, spt_apply_function *multiply,
                                         void *user, const spt_solver_options *settings) {
    return create(solver, context, &(source){NULL, NULL, rows, value_type, multiply, user},
                  settings);
}

/* Gives how many there are. */
static int list_preconditioners(const spt_solver *solver,
                                spt_operator *operators[SPT_MAX_PRECONDITIONERS]) {
    spt_plan *usable[SPT_MAX_PRECONDITIONERS];
    const int count = spt_solver_plans_usable(&solver->plans, usable);
    for (int at = 0; at < count; at++) {
        operators[at] = usable[at] != NULL ? usable[at]->op : NULL;
    }
    return count;
}

static spt_status finish(spt_solver *solver, int used) {
    const spt_solver_report *report = &solver->log.report;
    name_plans(solver, used);
    SPT_CHECK(report->outcome == SPT_SOLVE_CONVERGED ||
                  (spt_is_fixed_work(&solver->settings) && report->outcome != SPT_SOLVE_BREAKDOWN),
              SPT_ERROR_NOT_CONVERGED, "the solve did not converge: %s", report->reason);
    return SPT_OK;
}

typedef struct listing {
    spt_solver *solver;
    spt_operator *preconditioners[SPT_MAX_PRECONDITIONERS];
} listing;

static spt_status advance(void *owner, spt_stage *stage, int *count) {
    listing *l = owner;
    SPT_TRY(spt_solver_plans_advance(&l->solver->plans));
    *stage = l->solver->plans.stage;
    *count = list_preconditioners(l->solver, l->preconditioners);
    return SPT_OK;
}

static spt_status solve(spt_solver *solver, const void *b, const void *x0, void *x) {
    const spt_solver_plans *plans = &solver->plans;
    listing l = {.solver = solver};
    const spt_linear_system system = {.settings = solver->settings,
                                      .tuning = plans->context->vectors.tuning,
                                      .exponent = plans->exponent,
                                      .b = b,
                                      .x0 = x0,
                                      .x = x,
                                      .preconditioners = l.preconditioners,
                                      .count = list_preconditioners(solver, l.preconditioners),
                                      .stage = plans->preconditioners[0].is_stale ? SPT_STAGE_FINAL
                                                                                  : plans->stage,
                                      .advance = advance,
                                      .owner = &l};
    int used = 0;
    SPT_TRY(spt_linear_solve(&solver->linear, &system, &solver->log, &used));
    return finish(solver, used);
}

static spt_status check_and_solve(spt_solver *solver, const void *b, const void *x0, void *x) {
    SPT_CHECK(solver != NULL, SPT_ERROR_INVALID, "the solver is NULL");
    SPT_CHECK(solver->settings.method != SPT_LOBPCG, SPT_ERROR_INVALID,
              "the solver is for eigenpairs; call spt_solver_eigenpairs");
    const spt_plan *plan = solver->plans.product;
    if (plan->op->rows > 0) {
        SPT_TRY(spt_check_pointer(plan, "b", b));
        SPT_TRY(x0 != NULL ? spt_check_pointer(plan, "x0", x0) : SPT_OK);
        SPT_TRY(spt_check_pointer(plan, "x", x));
    }
    int previous = 0;
    SPT_TRY(spt_device_enter(plan->op->device, &previous));
    const spt_status status = solve(solver, b, x0, x);
    spt_device_leave(plan->op->device, previous);
    return status;
}

spt_status spt_solver_solve(spt_solver *solver, const void *b, const void *x0, void *x) {
    SPT_RETURN_KEEPING_ERROR(check_and_solve(solver, b, x0, x));
}

static spt_status check_vectors(const spt_solver *solver, const char *name, const spt_dense *m,
                                bool may_be_fewer) {
    const spt_plan *plan = solver->plans.product;
    const int wanted = solver->eigen.wanted;
    SPT_TRY(spt_check_dense(name, m));
    SPT_CHECK(m->rows == plan->op->rows &&
                  (m->cols == wanted || (may_be_fewer && m->cols < wanted)),
              SPT_ERROR_INVALID, "%s is %lld x %lld, but the eigenvectors are %d x %d", name,
              (long long)m->rows, (long long)m->cols, plan->op->rows, wanted);
    return m->cols > 0 ? spt_check_pointer(plan, name, m->values) : SPT_OK;
}

spt_status spt_solver_eigenpairs(spt_solver *solver, const spt_dense *x0, double *eigenvalues,
                                 const spt_dense *x) {
    SPT_CHECK(solver != NULL, SPT_ERROR_INVALID, "the solver is NULL");
    SPT_CHECK(solver->settings.method == SPT_LOBPCG, SPT_ERROR_INVALID,
              "the solver is for linear systems; make one with SPT_LOBPCG");
    SPT_CHECK(eigenvalues != NULL, SPT_ERROR_INVALID, "eigenvalues is NULL");
    SPT_TRY(x0 != NULL ? check_vectors(solver, "x0", x0, true) : SPT_OK);
    SPT_TRY(x != NULL ? check_vectors(solver, "x", x, false) : SPT_OK);
    spt_operator *preconditioners[SPT_MAX_PRECONDITIONERS];
    const spt_eigenproblem problem = {.settings = solver->settings,
                                      .exponent = solver->plans.exponent,
                                      .x0 = x0,
                                      .x = x,
                                      .preconditioners = preconditioners,
                                      .count = list_preconditioners(solver, preconditioners)};
    int used = 0;
    int previous = 0;
    spt_device *device = solver->plans.context->device;
    SPT_TRY(spt_device_enter(device, &previous));
    const spt_status status =
        spt_lobpcg_solve(&solver->eigen, &problem, eigenvalues, &solver->log, &used);
    spt_device_leave(device, previous);
    return status == SPT_OK ? finish(solver, used) : status;
}

const spt_solver_report *spt_solver_last_report(const spt_solver *solver) {
    return solver != NULL ? &solver->log.report : NULL;
}

static spt_status update_values(spt_solver *solver, const void *values, spt_location location) {
    SPT_CHECK(solver != NULL, SPT_ERROR_INVALID, "the solver is NULL");
    spt_device *device = solver->plans.context->device;
    int previous = 0;
    SPT_TRY(spt_device_enter(device, &previous));
    const spt_status status = spt_solver_plans_update(&solver->plans, values, location);
    spt_device_leave(device, previous);
    name_plans(solver, 0);
    return status;
}

spt_status spt_solver_update_values(spt_solver *solver, const void *values, spt_location location) {
    SPT_RETURN_KEEPING_ERROR(update_values(solver, values, location));
}

spt_status spt_solver_set_tolerances(spt_solver *solver, double rtol, double atol,
                                     int max_iterations) {
    SPT_CHECK(solver != NULL, SPT_ERROR_INVALID, "the solver is NULL");
    SPT_TRY(spt_check_tolerances(rtol, atol, max_iterations));
    solver->settings.rtol = rtol < 0 ? spt_default_rtol(solver->settings.type) : rtol;
    solver->settings.atol = atol;
    solver->settings.max_iterations = max_iterations;
    return SPT_OK;
}

int64_t spt_solver_bytes(const spt_solver *solver) {
    if (solver == NULL) {
        return 0;
    }
    const spt_plan *product = solver->plans.product;
    int64_t bytes = product->bytes + spt_workspace_kept(&product->op->memory);
    for (int at = 0; at < solver->plans.count; at++) {
        bytes += spt_plan_bytes(solver->plans.preconditioners[at].plan);
    }
    return bytes;
}

void spt_solver_destroy(spt_solver *solver) {
    if (solver != NULL) {
        spt_solver_plans_destroy(&solver->plans);
        spt_subspace_close(&solver->eigen.space);
        spt_log_free(&solver->log);
        free(solver);
    }
}
