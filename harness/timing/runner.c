#include "harness/timing/runner.h"

#include <math.h>
#include <string.h>

#include "harness/timing/repetitions.h"
#include "harness/trial.h"
#include "harness/workload.h"

/* Long enough that starting a sample (a few microseconds on a GPU) is under 1% of it. */
static const double SAMPLE_US = 800;

/* Recording a graph costs more for each call than most calls take, so a short one is replayed. */
enum { MAX_BATCH_CALLS = 100, MAX_SAMPLE_CALLS = 100000 };

/* A CPU's cache takes a few passes to prefer a matrix to what it holds. A call that is this long
 * gains under 1% from the cache, and needs none. */
enum { CPU_WARM_UP_CALLS = 3 };
static const double CPU_OUTLASTS_CACHE_US = 20000;
static const double GPU_OUTLASTS_CACHE_US = 2000;

static spt_status call_once(void *argument) {
    const spt_runner *runner = argument;
    return runner->trial->workload->run(runner->trial, &runner->prepared);
}

static spt_work work_of(spt_runner *runner) { return (spt_work){call_once, runner}; }

/* How many things of this length make a sample. */
static int to_fill_sample(double us, int max) {
    return (int)fmax(1, fmin(round(SAMPLE_US / us), max));
}

spt_status spt_runner_convert(spt_runner *runner, const spt_variant *variant) {
    const bool again = runner->prepared.object != NULL;
    spt_runner_close(runner);
    (*runner->beats)++;
    SPT_TRY(spt_device_sync(runner->trial->problem.device));
    const double start = spt_now_us();
    SPT_TRY(runner->trial->workload->create(runner->trial, variant, &runner->prepared));
    const double us = spt_now_us() - start;
    runner->convert_us = again ? fmin(runner->convert_us, us) : us;
    runner->verdict = (spt_verdict){.right = true};
    return SPT_OK;
}

static spt_status check(spt_runner *runner) {
    const double error = runner->verdict.error;
    runner->trial->checked = &runner->prepared;
    SPT_TRY(spt_trial_check(runner->trial, &runner->verdict));
    runner->verdict.error = fmax(runner->verdict.error, error);
    return SPT_OK;
}

static spt_status sample_long_call(void *argument, double *us) {
    spt_runner *runner = argument;
    const spt_call_limits limits = runner->limits;
    (*runner->beats)++;
    runner->limits.give_up_us = INFINITY;
    SPT_TRY(runner->trial->workload->time_call(runner->trial, &runner->prepared, &limits, us));
    (*runner->beats)++; /* it may have left no time for the check */
    return SPT_OK;
}

static bool has_long_calls(const spt_runner *runner) {
    return spt_has_long_calls(runner->trial->task.op);
}

/* The first call is never timed, since it may load the kernel's code. */
spt_status spt_runner_verify(spt_runner *runner) {
    (*runner->beats)++;
    SPT_TRY(spt_trial_poison(runner->trial));
    if (has_long_calls(runner)) {
        SPT_TRY(sample_long_call(runner, &runner->call_us));
        return check(runner);
    }
    SPT_TRY(call_once(runner));
    SPT_TRY(check(runner));
    if (!runner->verdict.right) {
        return SPT_OK;
    }
    (*runner->beats)++;
    SPT_TRY(spt_time_calls(runner->trial->problem.device, work_of(runner), 1, &runner->call_us));
    for (int metric = 0; metric < SPT_METRICS; metric++) {
        runner->latest_us[metric] = runner->call_us;
    }
    return SPT_OK;
}

static bool can_be_recorded(const spt_runner *runner) {
    return !runner->trial->waits &&
           (runner->prepared.variant.kernel->flags & SPT_KERNEL_NO_GRAPH) == 0;
}

static spt_status sample_warm(void *argument, double *us) {
    spt_runner *runner = argument;
    (*runner->beats)++;
    if (runner->batch == NULL || runner->renews_batch) {
        spt_batch_destroy(runner->batch);
        runner->batch_calls = to_fill_sample(runner->latest_us[SPT_WARM], MAX_BATCH_CALLS);
        SPT_TRY(spt_batch_record(&runner->batch, runner->trial->problem.device, work_of(runner),
                                 runner->batch_calls));
    }
    const int replays = to_fill_sample(runner->latest_us[SPT_WARM] * runner->batch_calls,
                                       MAX_SAMPLE_CALLS / runner->batch_calls);
    SPT_TRY(spt_batch_time(runner->batch, replays, us));
    runner->latest_us[SPT_WARM] = *us;
    return SPT_OK;
}

static spt_status sample_loop(void *argument, double *us) {
    spt_runner *runner = argument;
    const spt_trial *trial = runner->trial;
    spt_loop *loop = &runner->loop;
    (*runner->beats)++;
    if (loop->iterations == NULL || runner->renews_batch) {
        spt_loop_forget(loop);
        *loop = (spt_loop){.device = trial->problem.device,
                           .product = work_of(runner),
                           .x = trial->input,
                           .y = trial->output,
                           .x_bytes = trial->input_bytes,
                           .y_bytes = trial->output_bytes,
                           .calls = to_fill_sample(runner->latest_us[SPT_LOOP], MAX_BATCH_CALLS)};
        SPT_TRY(can_be_recorded(runner) ? spt_loop_record(loop) : SPT_OK);
    }
    const int batches =
        to_fill_sample(runner->latest_us[SPT_LOOP] * loop->calls, MAX_SAMPLE_CALLS / loop->calls);
    spt_loop_sample sample;
    SPT_TRY(spt_loop_time(loop, batches, &sample));
    runner->latest_us[SPT_LOOP] = sample.iteration_us;
    *us = spt_loop_us(sample);
    return SPT_OK;
}

static spt_status sample_stream(void *argument, double *us) {
    spt_runner *runner = argument;
    (*runner->beats)++;
    const int calls = to_fill_sample(runner->latest_us[SPT_STREAM], MAX_SAMPLE_CALLS);
    SPT_TRY(spt_time_calls(runner->trial->problem.device, work_of(runner), calls, us));
    runner->latest_us[SPT_STREAM] = *us;
    return SPT_OK;
}

static spt_status sample_cold(void *argument, double *us) {
    spt_runner *runner = argument;
    (*runner->beats)++;
    return spt_time_cold(runner->trial->problem.device, work_of(runner), us);
}

typedef struct sampling {
    spt_runner *runner;
    spt_metric metric;
} sampling;

static spt_status take_sample(void *argument, double *us) {
    static const spt_sampler samplers[SPT_METRICS] = {[SPT_WARM] = sample_warm,
                                                      [SPT_LOOP] = sample_loop,
                                                      [SPT_STREAM] = sample_stream,
                                                      [SPT_COLD] = sample_cold};
    const sampling *s = argument;
    spt_runner *runner = s->runner;
    const bool is_plain = s->metric == SPT_WARM && !can_be_recorded(runner);
    const spt_sampler sampler =
        has_long_calls(runner) ? sample_long_call : samplers[is_plain ? SPT_STREAM : s->metric];
    bool disturbed = false;
    SPT_TRY(spt_sample_undisturbed(runner->contention, sampler, runner, us, &disturbed));
    runner->taken[s->metric]++;
    runner->disturbed[s->metric] += disturbed;
    return SPT_OK;
}

spt_status spt_runner_sample(spt_runner *runner, spt_metric metric, spt_series *times, int count,
                             bool checked) {
    spt_series *series = &times[metric];
    if (!runner->verdict.right || series->count >= count) {
        return SPT_OK;
    }
    if (metric == SPT_STREAM && !can_be_recorded(runner) && times[SPT_WARM].count >= count) {
        memcpy(series->samples_us, times[SPT_WARM].samples_us, (size_t)count * sizeof(float));
        series->count = count;
        return spt_series_set_median(series);
    }
    SPT_TRY(checked ? spt_trial_poison(runner->trial) : SPT_OK);
    SPT_TRY(spt_run_repetitions(take_sample, &(sampling){runner, metric}, count - series->count,
                                series->samples_us + series->count));
    series->count = count;
    SPT_TRY(spt_series_set_median(series));
    if (checked && runner->trial->accumulates) {
        SPT_TRY(spt_trial_poison(runner->trial));
        SPT_TRY(call_once(runner));
    }
    return checked ? check(runner) : SPT_OK;
}

spt_status spt_runner_warm_up(spt_runner *runner) {
    const bool on_cpu = runner->trial->problem.device->kind == SPT_CPU;
    if (has_long_calls(runner) ||
        runner->call_us > (on_cpu ? CPU_OUTLASTS_CACHE_US : GPU_OUTLASTS_CACHE_US)) {
        return SPT_OK;
    }
    for (int call = 0; call < (on_cpu ? CPU_WARM_UP_CALLS : 1); call++) {
        SPT_TRY(call_once(runner));
    }
    return SPT_OK;
}

bool spt_runner_was_disturbed(const spt_runner *runner) {
    for (int metric = 0; metric < SPT_METRICS; metric++) {
        if (runner->disturbed[metric] > 0 &&
            2 * runner->disturbed[metric] >= runner->taken[metric]) {
            return true;
        }
    }
    return false;
}

void spt_runner_close(spt_runner *runner) {
    spt_loop_forget(&runner->loop);
    spt_batch_destroy(runner->batch);
    if (runner->prepared.object != NULL) {
        runner->prepared.destroy(runner->prepared.object);
    }
    runner->batch = NULL;
    runner->prepared.object = NULL;
}
