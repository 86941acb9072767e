#include "harness/workloads/solve/solve.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/file.h"
#include "harness/timing/contention.h"
#include "harness/trial.h"
#include "harness/workloads/solve/sides.h"
#include "kernels/registry.h"
#include "runtime/api/context.h"
#include "runtime/api/solver.h"
#include "runtime/operators/vectors.h"

typedef struct workload {
    const spt_solve_job *job;
    spt_solve_report *report;
    spt_posed_system system;
    spt_trial trial;           /* holds the matrix, and verifies products */
    spt_solve_record *samples; /* job->samples for each side */
    spt_contention contention;
    int disturbed[SPT_MAX_SIDES]; /* samples */
    double least_us[2];           /* so far: of our sides, and of the baselines */
} workload;

static spt_solve_record *samples_of(const workload *w, const spt_solve_side *side) {
    return &w->samples[(side - w->report->sides) * w->job->samples];
}

static spt_status verify(workload *w, const spt_solve_side *side, const spt_solver *solver) {
    const spt_value_type type = w->system.settings.type;
    spt_plan *plan = solver->plans.product;
    const spt_scalar one = spt_scalar_of(type, 1, 0);
    const spt_scalar zero = spt_scalar_of(type, 0, 0);
    spt_verdict verdict;
    SPT_TRY(spt_trial_poison(&w->trial));
    SPT_TRY(spt_spmv(plan, &one, w->trial.input, &zero, w->trial.output));
    SPT_TRY(spt_scale_by_power(plan->op->device,
                               (spt_vectors)SPT_VECTORS_INIT(type, plan->op->rows),
                               -solver->plans.exponent, w->trial.output, w->trial.output));
    SPT_TRY(spt_trial_check(&w->trial, &verdict));
    side->timing->error = verdict.error;
    side->timing->bytes = side->timing->peak_bytes =
        w->job->is_sweep ? spt_solver_bytes(solver) : spt_plan_bytes(plan);
    spt_case_settle(side->timing, verdict.right ? SPT_CASE_OK : SPT_CASE_WRONG, verdict.fault);
    return SPT_OK;
}

/* A sweep goes on without a side that cannot be had, and any solve without its baseline. */
static spt_status skip_or_fail(const workload *w, const spt_solve_side *side, spt_status status) {
    if (w->job->is_sweep ? status == SPT_ERROR_DECLINED || status == SPT_ERROR_INVALID
                         : status == SPT_ERROR_DECLINED && side->recipe.is_baseline) {
        spt_case_settle(side->timing, SPT_CASE_SKIPPED, spt_last_error());
        return SPT_OK;
    }
    return status;
}

static spt_status warm_up(workload *w) {
    const spt_solve_side *sides = w->report->sides;
    bool has_own = sides->recipe.is_baseline; /* or wants none */
    for (const spt_solve_side *side = sides; side < sides + w->report->count; side++) {
        spt_solver *solver = NULL;
        spt_status status = spt_warm_up_solver(&w->system, &side->recipe, &solver);
        status = status == SPT_OK ? verify(w, side, solver) : status;
        spt_solver_destroy(solver);
        has_own = has_own || (status == SPT_OK && !side->recipe.is_baseline);
        SPT_TRY(skip_or_fail(w, side, status));
    }
    SPT_CHECK(has_own, SPT_ERROR_INVALID, "none of the preconditioners can be made; %s",
              sides->timing->reason);
    return SPT_OK;
}

typedef struct sampling {
    workload *w;
    const spt_solve_side *side;
    const spt_call_limits *limits;
    spt_solve_record *record;
} sampling;

static spt_status time_and_judge(const sampling *s, spt_solver **solver) {
    spt_solve_record *record = s->record;
    SPT_TRY(spt_time_solve(&s->w->system, &s->side->recipe, s->limits, solver, record));
    const spt_solver_report *report = spt_solver_last_report(*solver);
    for (int64_t at = 0; at <= report->iterations; at++) {
        const spt_residual point = {report->residuals[at],
                                    record->setup_us + report->elapsed_us[at]};
        SPT_TRY(spt_history_add(&record->history, point));
    }
    SPT_TRY(spt_judge_solve(&s->w->system, record));
    return verify(s->w, s->side, *solver);
}

static spt_status solve_once(void *argument, double *us) {
    const sampling *s = argument;
    spt_solver *solver = NULL;
    free(s->record->history.points); /* of a disturbed solve */
    *s->record = (spt_solve_record){0};
    const spt_status status = time_and_judge(s, &solver);
    spt_solver_destroy(solver);
    *us = s->record->setup_us + s->record->solve_us;
    return status;
}

static spt_status take_sample(workload *w, spt_solve_side *side) {
    spt_series *times = &side->timing->times[SPT_WARM];
    spt_solve_record *record = &samples_of(w, side)[times->count];
    double *least_us = &w->least_us[side->recipe.is_baseline];
    const spt_call_limits limits = {INFINITY, spt_give_up_us(*least_us)};
    sampling s = {w, side, side->is_named || times->count > 0 ? NULL : &limits, record};
    double us = 0;
    bool disturbed = false;
    SPT_TRY(spt_sample_undisturbed(&w->contention, solve_once, &s, &us, &disturbed));
    if (disturbed && 2 * ++w->disturbed[side - w->report->sides] >= w->job->samples) {
        (void)snprintf(w->report->disturbance, sizeof w->report->disturbance, "%s",
                       w->contention.cause);
    }
    if (times->count == 0 && w->system.eigenvalues != NULL) {
        memcpy(side->eigenvalues, w->system.eigenvalues, sizeof side->eigenvalues);
    }
    times->samples_us[times->count++] = (float)(record->setup_us + record->solve_us);
    *least_us = spt_solve_succeeded(w->report, record) ? fmin(*least_us, us) : *least_us;
    return SPT_OK;
}

static spt_status write_solution(const workload *w) {
    return spt_write_solution(w->job->solution, w->system.settings.type, w->system.host_x,
                              w->job->matrix->rows, spt_solution_columns(&w->system));
}

/* One sample shows that a side of `all` falls short. */
static spt_status take_samples(workload *w) {
    const spt_solve_job *job = w->job;
    spt_solve_report *report = w->report;
    for (int turn = 0; turn < report->count * job->samples; turn++) {
        spt_solve_side *side = &report->sides[turn % report->count];
        if (side->timing->outcome == SPT_CASE_OK &&
            (turn < report->count || side->is_named ||
             spt_solve_succeeded(report, samples_of(w, side)))) {
            SPT_TRY(skip_or_fail(w, side, take_sample(w, side)));
            SPT_TRY(turn == 0 && !job->is_sweep && job->solution != NULL ? write_solution(w)
                                                                         : SPT_OK);
        }
    }
    return SPT_OK;
}

static int by_total_time(const void *a, const void *b) {
    const spt_solve_record *x = a;
    const spt_solve_record *y = b;
    const double longer = (x->setup_us + x->solve_us) - (y->setup_us + y->solve_us);
    return (longer > 0) - (longer < 0);
}

static void keep_middle_sample(const workload *w, const spt_solve_side *side) {
    spt_case_record *timing = side->timing;
    const int count = timing->times[SPT_WARM].count;
    spt_solve_record *samples = samples_of(w, side);
    qsort(samples, (size_t)count, sizeof *samples, by_total_time);
    *timing->solve = samples[count / 2];
    samples[count / 2].history = (spt_history){0};
    timing->convert_us = timing->solve->setup_us;
    timing->times[SPT_WARM].median_us = timing->solve->setup_us + timing->solve->solve_us;
}

static void find_leaders(const workload *w) {
    spt_solve_report *report = w->report;
    for (const spt_solve_side *side = report->sides; side < report->sides + report->count; side++) {
        const spt_solve_side **leader = side->recipe.is_baseline ? &report->baseline : &report->own;
        keep_middle_sample(w, side);
        if (!w->job->is_sweep ||
            spt_side_total_us(report, side) <
                (*leader != NULL ? spt_side_total_us(report, *leader) : INFINITY)) {
            *leader = side;
        }
    }
}

/* A sweep keeps no side's x, so its winner solves once more. */
static spt_status write_winners_solution(workload *w) {
    spt_solve_record record;
    spt_solver *solver = NULL;
    const spt_status status =
        spt_time_solve(&w->system, &w->report->own->recipe, NULL, &solver, &record);
    spt_solver_destroy(solver);
    SPT_TRY(status);
    SPT_TRY(spt_judge_solve(&w->system, &record));
    return write_solution(w);
}

static spt_status send_system(workload *w, spt_value_type type) {
    spt_device *device = w->system.context->device;
    w->samples = calloc((size_t)w->job->samples * (size_t)w->report->count, sizeof *w->samples);
    SPT_CHECK(w->samples != NULL, SPT_ERROR_MEMORY, "out of host memory for the samples");
    SPT_TRY(spt_device_keep_freed_memory(device));
    device->exact_threads = true;
    SPT_TRY(spt_context_set_stream(w->system.context, device->own_stream));
    SPT_TRY(spt_trial_open(&w->trial, device, &(spt_task){.op = SPT_SPMV, .type = type},
                           w->job->matrix));
    w->system.matrix = &w->trial.problem.matrix;
    return spt_posed_system_open(&w->system, &w->trial.memory);
}

/* The database is opened once the input has proved good, and before the long part. */
static spt_status measure(workload *w, spt_store **store) {
    const spt_solve_job *job = w->job;
    spt_solve_report *report = w->report;
    spt_device *device = w->system.context->device;
    SPT_TRY(spt_name_sides(job, device->kind, report));
    SPT_TRY(send_system(w, report->arguments.settings.type));
    SPT_TRY(warm_up(w));
    SPT_TRY(spt_store_open(store, job->database, SPT_STORE_CREATE));
    spt_contention_start(&w->contention, device, "/proc");
    SPT_TRY(take_samples(w));
    spt_contention_look(&w->contention, report->disturbance, sizeof report->disturbance);
    spt_vendor_version(device, report->vendor_library, sizeof report->vendor_library);
    find_leaders(w);
    SPT_TRY(job->is_sweep && job->solution != NULL && report->own != NULL
                ? write_winners_solution(w)
                : SPT_OK);
    const spt_counts product = w->trial.workload->counts(&w->trial.task, job->matrix);
    return spt_solve_report_store(report, job, device, product, *store);
}

static spt_status check_solution_path(const spt_solve_job *job) {
    const char *const inputs[] = {job->database, job->source->spec, job->rhs, job->profile};
    for (int at = 0; at < SPT_COUNT(inputs) && job->solution != NULL; at++) {
        SPT_CHECK(inputs[at] == NULL || !(spt_is_same_file(job->solution, inputs[at]) ||
                                          strcmp(job->solution, inputs[at]) == 0),
                  SPT_ERROR_INVALID, "%s is in use; the solution needs a file of its own",
                  job->solution);
    }
    return job->solution != NULL ? spt_check_replaceable(job->solution, "a Matrix Market array",
                                                         SPT_MARKS("%%MatrixMarket matrix array"))
                                 : SPT_OK;
}

static spt_status open_and_measure(workload *w) {
    const spt_solve_job *job = w->job;
    spt_system *host = &w->system.host;
    spt_solve_arguments *arguments = &w->report->arguments;
    SPT_TRY(check_solution_path(job));
    SPT_TRY(spt_system_make(host, job->matrix, job->rhs, job->warnings));
    const spt_value_type widest = host->is_complex ? SPT_C128 : SPT_F64;
    const spt_value_type type = job->type != 0 ? job->type : widest;
    SPT_CHECK(spt_is_complex(type) || !host->is_complex, SPT_ERROR_INVALID,
              "the system is complex; use --precision c64 or c128");
    SPT_TRY(spt_system_check_range(host, type));
    SPT_TRY(job->profile != NULL ? spt_context_open(&w->system.context, job->device, job->profile)
                                 : spt_context_create(&w->system.context, job->device));
    spt_device *device = w->system.context->device;
    arguments->settings = spt_settings_of(&job->options, type);
    (void)snprintf(arguments->rhs, sizeof arguments->rhs, "%s",
                   job->options.method != SPT_LOBPCG ? host->rhs_name : "");
    arguments->eigenvalues = job->options.eigenvalues;
    (void)snprintf(w->report->device, sizeof w->report->device, "%s", device->model);
    int previous = 0;
    spt_store *store = NULL;
    SPT_TRY(spt_device_enter(device, &previous));
    const spt_status status = measure(w, &store);
    spt_store_close(store);
    spt_trial_close(&w->trial);
    spt_device_leave(device, previous);
    return status;
}

spt_status spt_solve(const spt_solve_job *job, spt_solve_report *report) {
    workload w = {.job = job,
                  .report = report,
                  .system.options = job->options,
                  .least_us = {INFINITY, INFINITY}};
    const spt_status status = open_and_measure(&w);
    for (int at = 0; w.samples != NULL && at < report->count * job->samples; at++) {
        free(w.samples[at].history.points);
    }
    free(w.samples);
    spt_posed_system_free(&w.system);
    spt_context_destroy(w.system.context);
    SPT_CHECK(status == SPT_OK, status, "%s: %s", job->source->name, spt_last_error());
    return SPT_OK;
}
