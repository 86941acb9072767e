#include "harness/workloads/solve/solve.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/clock.h"
#include "core/file.h"
#include "harness/auto.h"
#include "harness/timing/contention.h"
#include "harness/trial.h"
#include "harness/workload.h"
#include "harness/workloads/solve/outcome.h"
#include "kernels/registry.h"
#include "runtime/api/context.h"
#include "runtime/api/solver.h"
#include "runtime/operators/vectors.h"

/* Enough for a first run to load all the code that the timed ones need. */
enum { WARM_UP_ITERATIONS = 2 };

typedef struct workload {
    const spt_solve_job *job;
    spt_solve_report *report;
    spt_system system;
    spt_context *context;
    spt_trial trial;           /* holds the matrix, and verifies products */
    void *b;                   /* on the device */
    void *x;                   /* likewise */
    void *on_host;             /* room for a vector */
    spt_solve_record *samples; /* job->samples for each side */
    spt_contention contention;
    int disturbed[SPT_SIDES]; /* samples */
} workload;

static int64_t vector_bytes(const workload *w) {
    return w->job->matrix->rows * spt_value_bytes(w->report->settings.type);
}

static spt_status name_side(workload *w, int at, const char *forced) {
    spt_solve_side *side = &w->report->sides[at];
    spt_variant variant = {.kernel = &spt_auto_kernel};
    if (forced != NULL) {
        SPT_TRY(spt_variant_parse(forced, w->context->device->kind, SPT_SPMV, &variant));
    }
    const bool is_vendor = (variant.kernel->flags & SPT_KERNEL_VENDOR) != 0;
    *side = (spt_solve_side){.name = spt_variant_format(&variant),
                             .variant = {.name = side->name.text,
                                         .kernel = variant.kernel->name,
                                         .format = variant.kernel->format,
                                         .is_vendor = is_vendor,
                                         .is_vendor_default = is_vendor && at == SPT_SIDE_BASELINE},
                             .timing = &w->report->timings[at],
                             .solve = &w->report->solves[at]};
    side->timing->variant = &side->variant;
    side->timing->times[SPT_WARM].samples_us = w->report->samples_us[at];
    return SPT_OK;
}

/* The vendor's default SpMV on a GPU, and plain CSR on a CPU. */
static const char *baseline_for(spt_device_kind device) {
    const unsigned flag = device == SPT_CUDA ? SPT_KERNEL_VENDOR_DEFAULT : SPT_KERNEL_PLAIN;
    const spt_kernel *const *kernel = spt_described_kernels;
    while ((*kernel)->device != device || (*kernel)->op != SPT_SPMV ||
           ((*kernel)->flags & flag) == 0) {
        kernel++;
    }
    return (*kernel)->name;
}

static spt_status name_sides(workload *w) {
    const spt_solve_side *sides = w->report->sides;
    SPT_TRY(name_side(w, SPT_SIDE_OWN, w->job->variant));
    SPT_TRY(name_side(w, SPT_SIDE_BASELINE, baseline_for(w->context->device->kind)));
    SPT_CHECK(strcmp(sides[0].name.text, sides[1].name.text) != 0, SPT_ERROR_INVALID,
              "%s is the baseline, which is run anyway; leave out --variant", sides[0].name.text);
    return SPT_OK;
}

static spt_status set_up(workload *w, const spt_solve_side *side, spt_solver **solver) {
    const spt_csr csr = spt_matrix_as_csr(&w->trial.problem.matrix, SPT_DEVICE);
    spt_solver_options settings = w->job->options;
    spt_options options = SPT_OPTIONS_INIT;
    settings.preconditioner = w->report->preconditioner.text;
    options.variant = strcmp(side->name.text, spt_auto_kernel.name) != 0 ? side->name.text : NULL;
    options.borrow = 1;
    return spt_solver_create(solver, w->context, &csr, &settings, &options);
}

static spt_status run(const workload *w, spt_solver *solver) {
    const spt_status status = spt_solver_solve(solver, w->b, NULL, w->x);
    return status == SPT_ERROR_NOT_CONVERGED ? SPT_OK : status;
}

static spt_status verify(workload *w, spt_solve_side *side, const spt_solver *solver) {
    spt_plan *plan = solver->plans.product;
    const spt_scalar one = spt_scalar_of(w->report->settings.type, 1, 0);
    const spt_scalar zero = spt_scalar_of(w->report->settings.type, 0, 0);
    spt_verdict verdict;
    SPT_TRY(spt_trial_poison(&w->trial));
    SPT_TRY(spt_spmv(plan, &one, w->trial.input, &zero, w->trial.output));
    SPT_TRY(spt_scale_by_power(
        w->context->device, (spt_vectors)SPT_VECTORS_INIT(w->report->settings.type, plan->op->rows),
        -solver->plans.exponent, w->trial.output, w->trial.output));
    SPT_TRY(spt_trial_check(&w->trial, &verdict));
    side->timing->error = verdict.error;
    side->timing->bytes = side->timing->peak_bytes = spt_plan_bytes(plan);
    (void)snprintf(side->product.text, sizeof side->product.text, "%s", spt_plan_variant(plan));
    spt_case_settle(side->timing, verdict.right ? SPT_CASE_OK : SPT_CASE_WRONG, verdict.fault);
    return SPT_OK;
}

/* Untimed, so that neither side pays for opening libraries and loading code. */
static spt_status warm_up(workload *w, spt_solve_side *side) {
    spt_solver *solver = NULL;
    spt_status status = set_up(w, side, &solver);
    status = status == SPT_OK ? verify(w, side, solver) : status;
    if (status == SPT_OK && side->timing->outcome == SPT_CASE_OK) {
        solver->settings.max_iterations = WARM_UP_ITERATIONS;
        status = run(w, solver);
    }
    spt_solver_destroy(solver);
    if (status == SPT_ERROR_DECLINED && side == &w->report->sides[SPT_SIDE_BASELINE]) {
        spt_case_settle(side->timing, SPT_CASE_SKIPPED, spt_last_error());
        return SPT_OK;
    }
    return status;
}

static spt_status time_solver(workload *w, spt_solve_side *side, spt_solver **solver,
                              spt_solve_record *record) {
    const double start_us = spt_now_us();
    SPT_TRY(set_up(w, side, solver));
    record->setup_us = spt_now_us() - start_us;
    SPT_TRY(run(w, *solver));
    record->solve_us = spt_now_us() - start_us - record->setup_us;
    const spt_solver_report *report = spt_solver_last_report(*solver);
    for (int64_t at = 0; at <= report->iterations; at++) {
        const spt_residual point = {report->residuals[at],
                                    record->setup_us + report->elapsed_us[at]};
        SPT_TRY(spt_history_add(&record->history, point));
    }
    record->product = side->product.text;
    record->preconditioner = w->report->preconditioner.text;
    SPT_TRY(spt_device_read(w->context->device, w->on_host, w->x, vector_bytes(w)));
    spt_solve_evaluate(report, &w->report->settings, &w->system, w->on_host, record);
    return verify(w, side, *solver);
}

typedef struct sampling {
    workload *w;
    spt_solve_side *side;
    spt_solve_record *record;
} sampling;

static spt_status solve_once(void *argument, double *us) {
    const sampling *s = argument;
    spt_solver *solver = NULL;
    free(s->record->history.points); /* of a disturbed solve */
    *s->record = (spt_solve_record){0};
    const spt_status status = time_solver(s->w, s->side, &solver, s->record);
    spt_solver_destroy(solver);
    *us = s->record->setup_us + s->record->solve_us;
    return status;
}

static spt_status take_sample(workload *w, int at, int sample) {
    const spt_solve_job *job = w->job;
    spt_solve_side *side = &w->report->sides[at];
    spt_solve_record *record = &w->samples[at * job->samples + sample];
    if (side->timing->outcome != SPT_CASE_OK) {
        return SPT_OK;
    }
    double us = 0;
    bool disturbed = false;
    SPT_TRY(spt_sample_undisturbed(&w->contention, solve_once, &(sampling){w, side, record}, &us,
                                   &disturbed));
    w->disturbed[at] += disturbed;
    if (2 * w->disturbed[at] >= job->samples) {
        (void)snprintf(w->report->disturbance, sizeof w->report->disturbance, "%s",
                       w->contention.cause);
    }
    w->report->samples_us[at][sample] = (float)(record->setup_us + record->solve_us);
    return at == SPT_SIDE_OWN && sample == 0 && job->solution != NULL
               ? spt_write_solution(job->solution, w->report->settings.type, w->on_host,
                                    job->matrix->rows)
               : SPT_OK;
}

static int by_total_time(const void *a, const void *b) {
    const spt_solve_record *x = a;
    const spt_solve_record *y = b;
    const double longer = (x->setup_us + x->solve_us) - (y->setup_us + y->solve_us);
    return (longer > 0) - (longer < 0);
}

static void keep_middle_sample(workload *w, int at) {
    const int count = w->job->samples;
    const spt_solve_side *side = &w->report->sides[at];
    spt_solve_record *samples = &w->samples[(ptrdiff_t)at * count];
    qsort(samples, (size_t)count, sizeof *samples, by_total_time);
    *side->solve = samples[count / 2];
    samples[count / 2].history = (spt_history){0};
    side->solve->is_baseline = at == SPT_SIDE_BASELINE;
    side->timing->convert_us = side->solve->setup_us;
    side->timing->times[SPT_WARM].count = count;
    side->timing->times[SPT_WARM].median_us = side->solve->setup_us + side->solve->solve_us;
}

static spt_status send_system(workload *w) {
    const spt_task task = {.op = SPT_SPMV, .type = w->report->settings.type};
    spt_device *device = w->context->device;
    w->on_host = malloc((size_t)vector_bytes(w));
    w->samples = calloc((size_t)w->job->samples * SPT_SIDES, sizeof *w->samples);
    SPT_CHECK(w->on_host != NULL && w->samples != NULL, SPT_ERROR_MEMORY,
              "out of host memory for the solution");
    for (int32_t row = 0; row < w->job->matrix->rows; row++) {
        spt_value_set(task.type, w->on_host, row, w->system.b[row]);
    }
    SPT_TRY(spt_device_keep_freed_memory(device));
    device->exact_threads = true;
    SPT_TRY(spt_context_set_stream(w->context, device->own_stream));
    SPT_TRY(spt_trial_open(&w->trial, device, &task, w->job->matrix));
    SPT_TRY(spt_device_alloc(device, &w->x, vector_bytes(w)));
    return spt_device_clone(device, &w->b, w->on_host, vector_bytes(w));
}

/* The database is opened once the input has proved good, and before the long part. */
static spt_status measure(workload *w, spt_store **store) {
    SPT_TRY(name_sides(w));
    SPT_TRY(send_system(w));
    for (int at = 0; at < SPT_SIDES; at++) {
        SPT_TRY(warm_up(w, &w->report->sides[at]));
    }
    SPT_TRY(spt_store_open(store, w->job->database, SPT_STORE_CREATE));
    spt_contention_start(&w->contention, w->context->device, "/proc");
    for (int turn = 0; turn < SPT_SIDES * w->job->samples; turn++) {
        SPT_TRY(take_sample(w, turn % SPT_SIDES, turn / SPT_SIDES));
    }
    spt_contention_look(&w->contention, w->report->disturbance, sizeof w->report->disturbance);
    spt_vendor_version(w->context->device, w->report->vendor_library,
                       sizeof w->report->vendor_library);
    for (int at = 0; at < SPT_SIDES; at++) {
        keep_middle_sample(w, at);
    }
    const spt_counts product = w->trial.workload->counts(&w->trial.task, w->job->matrix);
    return spt_solve_report_store(w->report, w->job, w->context->device, w->system.rhs_name,
                                  product, *store);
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
    SPT_TRY(check_solution_path(job));
    SPT_TRY(spt_system_make(&w->system, job->matrix, job->rhs, job->warnings));
    SPT_CHECK(job->options.restart == 0 || job->options.method == SPT_GMRES, SPT_ERROR_INVALID,
              "--restart is for --method gmres");
    const spt_value_type widest = w->system.is_complex ? SPT_C128 : SPT_F64;
    const spt_value_type type = job->type != 0 ? job->type : widest;
    SPT_CHECK(spt_is_complex(type) || !w->system.is_complex, SPT_ERROR_INVALID,
              "the system is complex; use --precision c64 or c128");
    SPT_TRY(spt_system_check_range(&w->system, type));
    SPT_TRY(job->profile != NULL ? spt_context_open(&w->context, job->device, job->profile)
                                 : spt_context_create(&w->context, job->device));
    spt_device *device = w->context->device;
    w->report->settings = spt_settings_of(&job->options, type, device->kind);
    SPT_TRY(spt_name_preconditioner(job->options.preconditioner, job->block_size, device->kind,
                                    &w->report->preconditioner));
    (void)snprintf(w->report->device, sizeof w->report->device, "%s", device->model);
    int previous = 0;
    spt_store *store = NULL;
    SPT_TRY(spt_device_enter(device, &previous));
    const spt_status status = measure(w, &store);
    spt_store_close(store);
    spt_device_free(device, w->b);
    spt_device_free(device, w->x);
    spt_trial_close(&w->trial);
    spt_device_leave(device, previous);
    return status;
}

spt_status spt_solve(const spt_solve_job *job, spt_solve_report *report) {
    workload w = {.job = job, .report = report};
    const spt_status status = open_and_measure(&w);
    for (int at = 0; w.samples != NULL && at < SPT_SIDES * job->samples; at++) {
        free(w.samples[at].history.points);
    }
    free(w.samples);
    free(w.on_host);
    free(w.system.b);
    spt_context_destroy(w.context);
    SPT_CHECK(status == SPT_OK, status, "%s: %s", job->source->name, spt_last_error());
    return SPT_OK;
}
