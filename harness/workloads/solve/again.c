#include "harness/workloads/solve/again.h"

#include <omp.h>
#include <stdlib.h>
#include <string.h>

#include "harness/auto.h"
#include "harness/workers/child.h"
#include "harness/workloads/solve/baseline.h"
#include "harness/workloads/solve/solve.h"
#include "harness/workloads/solve/variants.h"

bool spt_is_from_solve_command(const spt_reading *reading) {
    return strcmp(reading->op, SPT_SOLVE_OP) == 0 && strstr(reading->op_args, ",rtol=") != NULL;
}

spt_status spt_check_solve_repeatable(spt_store *store, const spt_measurement *measurement,
                                      const spt_reading *reading) {
    const char *profile = getenv("SPARSETUNE_PROFILE");
    spt_solve_arguments arguments;
    bool had_profile = false;
    bool had_interval = false;
    SPT_TRY(spt_solve_arguments_parse(reading->op_args, &arguments));
    SPT_TRY(spt_store_command_has(store, measurement, " --profile", &had_profile));
    SPT_TRY(spt_store_command_has(store, measurement, " --check-every", &had_interval));
    const bool had_rhs = arguments.rhs[0] != '\0' && strcmp(arguments.rhs, SPT_DEFAULT_RHS) != 0;
    SPT_CHECK(!had_rhs && !had_interval, SPT_ERROR_INVALID,
              "a solve with --rhs or --check-every is not repeated from its record; run "
              "`sparsetune solve` again");
    SPT_CHECK(!had_profile || (profile != NULL && profile[0] != '\0'), SPT_ERROR_INVALID,
              "the solve had --profile; name the same file in SPARSETUNE_PROFILE");
    return SPT_OK;
}

typedef struct repetition {
    spt_solve_job job;
    int threads;
    spt_solve_report *report;
} repetition;

static spt_status load_and_solve(void *argument) {
    repetition *r = argument;
    spt_matrix matrix;
    spt_solve_job job = r->job;
    if (r->threads > 0) {
        omp_set_num_threads(r->threads);
    }
    SPT_TRY(spt_source_load(job.source, job.warnings, &matrix));
    job.matrix = &matrix;
    const spt_status status = spt_solve(&job, r->report);
    spt_solve_report_free(r->report);
    spt_matrix_free(&matrix);
    return status;
}

/* The baselines are run anyway. */
static spt_status ask_for_side(spt_solve_job *job, const char *name, spt_device_kind kind) {
    if (job->is_sweep) {
        return strncmp(name, SPT_BASELINE_PREFIX, strlen(SPT_BASELINE_PREFIX)) != 0
                   ? spt_add_preconditioners(&job->preconditioners, name)
                   : SPT_OK;
    }
    if (strcmp(name, spt_auto_kernel.name) != 0 &&
        strcmp(name, spt_baseline_product(kind, &job->options)) != 0) {
        job->variant = name;
    }
    return SPT_OK;
}

/* The job points into `arguments`. */
static spt_status fill_job(const spt_solve_arguments *arguments, const spt_job *sweep,
                           spt_device_kind kind, spt_solve_job *job) {
    job->options.method = arguments->settings.method;
    job->options.rtol = arguments->settings.rtol;
    job->options.atol = arguments->settings.atol;
    job->options.max_iterations = arguments->settings.max_iterations;
    job->options.restart = arguments->settings.restart;
    job->options.eigenvalues = arguments->eigenvalues;
    job->variant = arguments->product.text[0] != '\0' ? arguments->product.text : NULL;
    job->is_sweep = arguments->preconditioner.text[0] == '\0';
    if (!job->is_sweep) {
        job->preconditioners.items[job->preconditioners.count++] = arguments->preconditioner;
    }
    for (int at = 0; at < sweep->selection.pattern_count; at++) {
        SPT_TRY(ask_for_side(job, sweep->selection.patterns[at], kind));
    }
    return SPT_OK;
}

spt_status spt_solve_again(const spt_reading *reading, const spt_job *sweep, spt_device_kind kind,
                           const char *database, spt_warnings warnings) {
    static spt_solve_report report; /* only children write to it */
    spt_child child = {.task = load_and_solve, .warnings = warnings};
    repetition r = {.job = {.source = sweep->sources->sources,
                            .options = SPT_SOLVER_OPTIONS_INIT,
                            .device = sweep->device,
                            .samples = (int)spt_min(sweep->samples, SPT_MAX_SOLVE_SAMPLES),
                            .is_repeat = true,
                            .repetition = sweep->repetition,
                            .database = database,
                            .warnings = {spt_child_warn, &child}},
                    .threads = sweep->threads,
                    .report = &report};
    spt_solve_arguments arguments;
    SPT_TRY(spt_solve_arguments_parse(reading->op_args, &arguments));
    SPT_TRY(spt_value_type_parse(reading->precision, &r.job.type));
    SPT_TRY(fill_job(&arguments, sweep, kind, &r.job));
    child.argument = &r;
    const spt_status status = spt_child_ask(&child);
    spt_child_stop(&child);
    SPT_CHECK(child.outcome == SPT_ANSWERED, status, "the solve's process %s", spt_last_error());
    return status;
}
