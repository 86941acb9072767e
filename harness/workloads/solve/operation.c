/* A solve as `bench` measures it: b is all ones, and the settings are the library's defaults. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "harness/workloads/solve/residual.h"
#include "harness/workloads/solve/variants.h"
#include "kernels/operations/solve.h"
#include "runtime/api/handles.h"
#include "runtime/solvers/preconditioners.h"

typedef struct solve {
    spt_context context; /* around the trial's device */
    spt_posed_system system;
} solve;

/* Each call makes a solver of its own, so a prepared variant holds no memory on the device. */
typedef struct calls {
    spt_solver_recipe recipe;
    spt_solve_record last;
    double setup_us; /* of all calls together */
    double total_us;
} calls;

/* What is bad input to one solve only skips a case of a sweep. */
static spt_status declining(spt_status status) {
    return status == SPT_ERROR_INVALID ? SPT_ERROR_DECLINED : status;
}

static spt_status prepare(spt_trial *trial, const spt_matrix *host) {
    solve *s = trial->state;
    spt_posed_system *system = &s->system;
    const spt_method method = (spt_method)trial->task.arguments.values[SPT_METHOD_ARGUMENT];
    s->context.device = trial->problem.device;
    *system = (spt_posed_system){.context = &s->context,
                                 .options = SPT_SOLVER_OPTIONS_INIT,
                                 .matrix = &trial->problem.matrix};
    system->options.method = method;
    SPT_TRY(declining(spt_system_make(&system->host, host, NULL, (spt_warnings){0})));
    SPT_TRY(declining(spt_system_check_range(&system->host, trial->task.type)));
    SPT_TRY(spt_needs_hermitian(method) ? spt_system_check_definite(&system->host) : SPT_OK);
    SPT_TRY(
        spt_matrix_upload(trial->problem.device, host, trial->task.type, &trial->problem.matrix));
    return spt_posed_system_open(system, &trial->memory);
}

static spt_status create(const spt_trial *trial, const spt_variant *variant,
                         spt_prepared *prepared) {
    const solve *s = trial->state;
    const spt_solver_recipe recipe = spt_recipe_of(variant);
    spt_variant used = *variant;
    spt_solver *solver = NULL;
    spt_status status = spt_warm_up_solver(&s->system, &recipe, &solver);
    if (status == SPT_OK && !recipe.is_baseline) {
        status = spt_preconditioner_parse(spt_solver_last_report(solver)->preconditioner,
                                          trial->problem.device->kind, &used);
    }
    const int64_t bytes = spt_solver_bytes(solver);
    spt_solver_destroy(solver);
    SPT_TRY(declining(status));
    calls *c = malloc(sizeof *c);
    SPT_CHECK(c != NULL, SPT_ERROR_MEMORY, "out of host memory for a solve");
    *c = (calls){.recipe = recipe};
    *prepared = (spt_prepared){c, free, used, {bytes, bytes}};
    return SPT_OK;
}

static spt_status time_call(const spt_trial *trial, const spt_prepared *prepared,
                            const spt_call_limits *limits, double *us) {
    const solve *s = trial->state;
    calls *c = prepared->object;
    spt_solver *solver = NULL;
    const spt_status status = spt_time_solve(&s->system, &c->recipe, limits, &solver, &c->last);
    spt_solver_destroy(solver);
    SPT_TRY(declining(status));
    SPT_CHECK(c->last.outcome == SPT_SOLVE_CONVERGED || c->last.outcome == SPT_SOLVE_INACCURATE,
              SPT_ERROR_DECLINED, "%s: %s", spt_solve_outcome_name(c->last.outcome),
              c->last.reason);
    *us = c->last.setup_us + c->last.solve_us;
    c->setup_us += c->last.setup_us;
    c->total_us += *us;
    return SPT_OK;
}

static spt_status poison(spt_trial *trial) {
    const spt_matrix *a = &trial->problem.matrix;
    return spt_device_fill(trial->problem.device, ((solve *)trial->state)->system.x, 0xff,
                           a->rows * spt_value_bytes(a->type));
}

/* The solver computes its residual from a rounded matrix, and so may miss by that much. */
static spt_status check(spt_trial *trial, spt_verdict *verdict) {
    const spt_posed_system *system = &((const solve *)trial->state)->system;
    spt_solve_record *record = &((calls *)trial->checked->object)->last;
    const bool claims_convergence = record->outcome == SPT_SOLVE_CONVERGED;
    SPT_TRY(spt_judge_solve(system, record));
    *verdict = (spt_verdict){.right = record->outcome == SPT_SOLVE_CONVERGED,
                             .error = record->true_residual / record->rhs_norm};
    if (verdict->right) {
        return SPT_OK;
    }
    const double rounding =
        spt_system_residual_rounding(&system->host, trial->task.type, system->host_x);
    const bool is_excused =
        isfinite(record->true_residual) && record->true_residual <= record->tolerance + rounding;
    SPT_CHECK(claims_convergence && !is_excused, SPT_ERROR_DECLINED, "%s: %s",
              spt_solve_outcome_name(record->outcome), record->reason);
    (void)snprintf(verdict->fault, sizeof verdict->fault,
                   "it claimed a residual of at most %.3g, but the true one is %.3g",
                   record->tolerance, record->true_residual);
    return SPT_OK;
}

/* Divides the median time as the calls' times divide. */
static void describe(const spt_prepared *prepared, spt_case_record *record) {
    const calls *c = prepared->object;
    const double us = record->times[SPT_WARM].median_us;
    *record->solve = c->last;
    if (strcmp(c->recipe.preconditioner.text, "auto") ==
        0) { /* a whole solve may choose otherwise than the warm-up */
        (void)snprintf(record->reason, sizeof record->reason, "picked %s", c->last.preconditioner);
    }
    record->solve->setup_us = record->convert_us = us * c->setup_us / c->total_us;
    record->solve->solve_us = us - record->convert_us;
}

static void free_solve(spt_trial *trial) {
    solve *s = trial->state;
    spt_posed_system_free(&s->system);
    spt_vector_state_close(&s->context.vectors, trial->problem.device);
}

static const char *refuses(const spt_task *task) {
    return task->arguments.values[SPT_METHOD_ARGUMENT] == SPT_LOBPCG
               ? "takes no lobpcg in a sweep of matrices; use `sparsetune solve MATRIX --method "
                 "lobpcg --preconditioner all`"
               : NULL;
}

static const spt_task_option methods = {
    "method", "for solve: any of cg,bicgstab,gmres (default cg)", "cg", NULL};

const spt_workload spt_solve_workloads[1] = {{.op = SPT_SOLVE,
                                              .options[SPT_METHOD_ARGUMENT] = &methods,
                                              .refuses = refuses,
                                              .baseline = "baseline solver",
                                              .has_auto = true,
                                              .state_bytes = sizeof(solve),
                                              .prepare = prepare,
                                              .create = create,
                                              .time_call = time_call,
                                              .describe = describe,
                                              .poison = poison,
                                              .check = check,
                                              .free = free_solve}};
