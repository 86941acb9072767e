/* Measures how near the library's picks come to the best variant, for SpMV in f64:
 *
 *     selector_picks [MATRIX | --profile FILE | --rule]... > picks.tsv
 *
 * A profile serves the matrices after it, and can hold a model that has not seen their families.
 * After --rule, and until the next profile, no model serves, not even the built-in one.
 * Every selectable variant of the default sweep is screened, and the fastest few are timed again.
 * The winner and both efforts' picks are then converted afresh and timed in turn, in a loop.
 * A line is a matrix, the effort, the pick's source, the pick and its microseconds, the best
 * and its microseconds, and those of making the plan. It is a benchmark, so it asserts nothing. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "benchmarks/each_matrix.h"
#include "core/loop_time.h"
#include "core/sort.h"
#include "kernels/instance.h"
#include "kernels/registry.h"
#include "kernels/variant.h"
#include "runtime/api/context.h"
#include "runtime/selector/measure_loops.h"

enum { MAX_RUNNERS = 4, SAMPLES = 7, EFFORTS = 2 };

typedef struct length {
    double sample_us;
    int max_calls; /* in a batch */
    int samples;
} length;

static const length screening = {150, 20, 2};
static const length confirmation = {800, 100, SAMPLES};

typedef struct job {
    spt_problem problem;
    spt_operands operands;
} job;

typedef struct runner {
    spt_variant variant;
    double us;
    const job *job;
    spt_instance *instance;
    spt_loop loop;
    int replays;
    double samples[SAMPLES];
} runner;

static spt_status multiply(void *argument) {
    const runner *r = argument;
    return spt_product_run(r->instance, &r->job->operands);
}

static int fastest_first(const void *a, const void *b) {
    return spt_compare_doubles(&((const runner *)a)->us, &((const runner *)b)->us);
}

/* Declines a variant whose plain call takes longer than `limit_us`. */
static spt_status get_ready(runner *r, length how, double limit_us) {
    const spt_work work = {multiply, r};
    spt_device *device = r->job->problem.device;
    double us = 0;
    SPT_TRY(spt_instance_create(&r->instance, &r->variant, &r->job->problem));
    SPT_TRY(multiply(r));
    SPT_TRY(spt_time_calls(device, work, 1, &us));
    SPT_CHECK(us < limit_us, SPT_ERROR_DECLINED, "far behind");
    const spt_matrix *a = &r->job->problem.matrix;
    spt_loop_sample sample;
    r->loop = (spt_loop){.device = device,
                         .product = work,
                         .x = (void *)r->job->operands.x,
                         .y = r->job->operands.y,
                         .x_bytes = a->cols * (int64_t)sizeof(double),
                         .y_bytes = a->rows * (int64_t)sizeof(double),
                         .calls = 2 * (int)ceil(fmin(how.sample_us / us, how.max_calls) / 2)};
    SPT_TRY(spt_loop_record(&r->loop));
    SPT_TRY(spt_loop_time(&r->loop, 1, &sample));
    r->replays = (int)ceil(how.sample_us / (sample.iteration_us * r->loop.calls));
    return SPT_OK;
}

static spt_status time_in_turn(runner *runners, int count, length how, double limit_us) {
    for (int at = 0; at < count; at++) {
        SPT_TRY(get_ready(&runners[at], how, limit_us));
    }
    for (int turn = 0; turn < count * how.samples; turn++) {
        runner *r = &runners[turn % count];
        SPT_TRY(multiply(r));
        spt_loop_sample sample;
        SPT_TRY(spt_loop_time(&r->loop, r->replays, &sample));
        r->samples[turn / count] = spt_loop_us(sample);
    }
    for (runner *r = runners; r < runners + count; r++) {
        spt_sort_doubles(r->samples, how.samples);
        r->us = r->samples[(how.samples - 1) / 2];
    }
    return SPT_OK;
}

static spt_status time_and_free(runner *runners, int count, length how, double limit_us) {
    const spt_status status = time_in_turn(runners, count, how, limit_us);
    for (runner *r = runners; r < runners + count; r++) {
        spt_loop_forget(&r->loop);
        spt_instance_destroy(r->instance);
        r->instance = NULL;
    }
    return status;
}

static spt_status find_best(const job *j, spt_variant_list list, runner *best) {
    enum { FAR_FACTOR = 2, LAUNCH_US = 100 };
    runner top[MAX_RUNNERS + 1];
    int count = 0;
    for (int at = 0; at < list.count; at++) {
        top[count] = (runner){.variant = list.variants[at], .job = j};
        if ((top[count].variant.kernel->flags & SPT_KERNEL_TIMED_ONLY) != 0) {
            continue;
        }
        const spt_status status = time_and_free(
            &top[count], 1, screening, count > 0 ? FAR_FACTOR * top[0].us + LAUNCH_US : INFINITY);
        if (status != SPT_ERROR_DECLINED) {
            SPT_TRY(status);
            qsort(top, (size_t)count + 1, sizeof *top, fastest_first);
            count = (int)spt_min(count + 1, MAX_RUNNERS);
        }
    }
    SPT_CHECK(count > 0, SPT_ERROR_DECLINED, "every variant declined");
    SPT_TRY(time_and_free(top, count, confirmation, INFINITY));
    qsort(top, (size_t)count, sizeof *top, fastest_first);
    *best = top[0];
    return SPT_OK;
}

static spt_status compare(spt_context *context, const char *name, const job *j,
                          spt_variant_list list) {
    const spt_csr csr = spt_matrix_as_csr(&j->problem.matrix, SPT_DEVICE);
    runner runners[EFFORTS + 1] = {{.job = j}, {.job = j}};
    const char *sources[EFFORTS];
    double planning_us[EFFORTS];
    SPT_TRY(find_best(j, list, &runners[EFFORTS]));
    for (int at = 0; at < EFFORTS; at++) {
        spt_options options = SPT_OPTIONS_INIT;
        spt_plan *plan = NULL;
        options.effort = at == 0 ? SPT_EFFORT_PREDICT : SPT_EFFORT_MEASURE;
        const double start = spt_now_us();
        SPT_TRY(spt_plan_create(&plan, context, &csr, &options));
        planning_us[at] = spt_now_us() - start;
        sources[at] = spt_plan_source(plan);
        const spt_status status = spt_variant_parse(spt_plan_variant(plan), context->device->kind,
                                                    SPT_SPMV, &runners[at].variant);
        spt_plan_destroy(plan);
        SPT_TRY(status);
    }
    SPT_TRY(time_and_free(runners, EFFORTS + 1, confirmation, INFINITY));
    for (int at = 0; at < EFFORTS; at++) {
        printf("%s\t%s\t%s\t%s\t%.4f\t%s\t%.4f\t%.0f\n", name, at == 0 ? "predict" : "measure",
               sources[at], spt_variant_format(&runners[at].variant).text, runners[at].us,
               spt_variant_format(&runners[EFFORTS].variant).text, runners[EFFORTS].us,
               planning_us[at]);
    }
    return fflush(stdout) == 0 ? SPT_OK : SPT_FAIL(SPT_ERROR_IO, "cannot write the results");
}

static spt_status measure(spt_context *context, const char *name, const spt_matrix *matrix) {
    spt_device *device = context->device;
    const spt_scalar one = spt_scalar_of(SPT_F64, 1, 0);
    const spt_scalar zero = spt_scalar_of(SPT_F64, 0, 0);
    job j = {.problem = {.op = SPT_SPMV, .device = device}};
    spt_workspace memory = {.device = device};
    spt_variant_list list;
    double *x = NULL;
    double *y = NULL;
    SPT_TRY(spt_matrix_upload(device, matrix, SPT_F64, &j.problem.matrix));
    SPT_TRY(SPT_TAKE(&memory, SPT_SCRATCH, x, matrix->cols));
    SPT_TRY(SPT_TAKE(&memory, SPT_SCRATCH, y, matrix->rows));
    SPT_TRY(fill_operand(device, &(operand_fill){SPT_F64, x}, matrix->cols));
    j.operands =
        (spt_operands){.alpha = &one, .x = x, .beta = &zero, .y = y, .dense = SPT_VECTOR_SHAPE};
    SPT_TRY(spt_list_variants(NULL, device->kind, SPT_SPMV, SPT_SWEEP_DEFAULT, &list));
    const spt_status status = compare(context, name, &j, list);
    free(list.variants);
    spt_workspace_free(&memory);
    spt_matrix_release(device, &j.problem.matrix);
    return status;
}

static spt_status measure_all(int count, char **arguments) {
    spt_context *context = NULL;
    SPT_TRY(spt_context_create(&context, NULL));
    SPT_TRY(
        spt_device_keep_freed_memory(context->device)); /* or the screening would wait for memory */
    char *name = context->device->model;                /* by which models are found */
    const char initial = name[0];
    for (int i = 0; i < count; i++) {
        if (strcmp(arguments[i], "--rule") == 0) {
            name[0] = '?';
        } else if (strcmp(arguments[i], "--profile") == 0 && i + 1 < count) {
            name[0] = initial;
            SPT_TRY(spt_context_load_profile(context, arguments[++i]));
        } else {
            SPT_TRY(measure_each(context, arguments[i], measure));
        }
    }
    spt_context_destroy(context);
    return SPT_OK;
}

int main(int argc, char **argv) {
    if (measure_all(argc - 1, argv + 1) != SPT_OK) {
        (void)fprintf(stderr, "selector_picks: %s\n", spt_last_error());
        return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
