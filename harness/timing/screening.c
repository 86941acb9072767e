/* The first part of a benchmark: a few samples of every variant, and full times of the best. */
#include <math.h>
#include <stdio.h>

#include "harness/timing/ranking.h"

/* The fewest whose median outvotes a slow one. */
enum { SCREENING_SAMPLES = 3 };

/* Whether converting may load code that has not run yet: which code runs depends on the variant
 * and on the matrix. */
static bool may_be_first_use(const spt_benchmark *benchmark, int at) {
    const spt_sweep_entry *entries = benchmark->sweep_list->entries;
    for (int other = 0; other < benchmark->sweep_list->count; other++) {
        if (entries[other].variant.kernel == entries[at].variant.kernel &&
            benchmark->record->cases[other].outcome == SPT_CASE_OK) {
            return !benchmark->has_run[at];
        }
    }
    return true;
}

static spt_status convert(spt_benchmark *benchmark, int at, spt_runner *runner) {
    spt_case_record *record = &benchmark->record->cases[at];
    const spt_variant *variant = &benchmark->sweep_list->entries[at].variant;
    const bool is_first = record->outcome == SPT_CASE_PENDING;
    SPT_TRY(spt_runner_convert(runner, variant));
    if (is_first && may_be_first_use(benchmark, at) && !spt_has_long_calls(benchmark->task.op)) {
        SPT_TRY(spt_runner_convert(runner, variant));
    }
    benchmark->has_run[at] = true;
    (void)snprintf(record->reason, sizeof record->reason, "%s", benchmark->trial->note);
    if (runner->prepared.variant.kernel != variant->kernel) {
        (void)snprintf(record->reason, sizeof record->reason, "picked %s",
                       spt_variant_format(&runner->prepared.variant).text);
    }
    const spt_footprint footprint = runner->prepared.footprint;
    record->bytes = footprint.bytes;
    record->peak_bytes = footprint.peak_bytes;
    record->convert_us =
        is_first ? runner->convert_us : fmin(record->convert_us, runner->convert_us);
    return SPT_OK;
}

/* Takes one sample, and gives whether both it and the plain call before it were far behind. */
static spt_status try_one_sample(spt_benchmark *benchmark, spt_case_record *record,
                                 spt_runner *runner, bool *is_far_behind) {
    const spt_metric ranking = spt_benchmark_ranking(benchmark);
    const bool is_vendor = record->variant->is_vendor;
    if (spt_has_long_calls(benchmark->task.op)) { /* whose first call is a sample */
        *is_far_behind = spt_is_far_behind(benchmark, is_vendor, runner->call_us);
    } else if (spt_is_far_behind(benchmark, is_vendor, runner->call_us)) {
        SPT_TRY(spt_runner_sample(runner, ranking, record->times, 1, true));
        *is_far_behind = spt_is_far_behind(benchmark, is_vendor, record->times[ranking].median_us);
    }
    return SPT_OK;
}

static spt_status measure(spt_benchmark *benchmark, int at, spt_runner *runner, bool in_full) {
    spt_case_record *record = &benchmark->record->cases[at];
    const int count =
        in_full ? benchmark->samples : (int)spt_min(SCREENING_SAMPLES, benchmark->samples);
    bool is_far_behind = false;
    SPT_TRY(convert(benchmark, at, runner));
    runner->limits.give_up_us = in_full ? INFINITY : spt_case_give_up_us(benchmark, at);
    SPT_TRY(spt_runner_verify(runner));
    SPT_TRY(in_full ? SPT_OK : try_one_sample(benchmark, record, runner, &is_far_behind));
    for (spt_metric metric = SPT_WARM; metric < SPT_METRICS; metric++) {
        spt_series *series = &record->times[metric];
        if (!spt_benchmark_takes(benchmark, metric, in_full)) {
            continue;
        }
        if (!is_far_behind) {
            SPT_TRY(spt_runner_sample(runner, metric, record->times, count, true));
        } else if (series->count == 0) {
            series->count = 1;
            series->median_us = series->samples_us[0] = (float)runner->call_us;
        }
    }
    return SPT_OK;
}

static spt_status run_case(spt_benchmark *benchmark, int at, bool in_full) {
    if (!spt_benchmark_open_trial(benchmark)) {
        return spt_device_sync(benchmark->device);
    }
    spt_runner runner = spt_benchmark_runner(benchmark);
    benchmark->heartbeat->at_case = at;
    const spt_workload *workload = benchmark->trial->workload;
    if (spt_benchmark_settle(benchmark, at, &runner, measure(benchmark, at, &runner, in_full)) &&
        workload->describe != NULL) {
        workload->describe(&runner.prepared, &benchmark->record->cases[at]);
    }
    spt_runner_close(&runner);
    return spt_benchmark_end_case(benchmark, at);
}

static spt_status screen(spt_benchmark *benchmark, int at) {
    const spt_case_record *record = &benchmark->record->cases[at];
    return record->outcome != SPT_CASE_PENDING
               ? SPT_OK
               : run_case(benchmark, at,
                          !benchmark->stops_early || record->variant->is_vendor_default);
}

spt_status spt_benchmark_screen(spt_benchmark *benchmark) {
    for (int role = 0; role < SPT_ROLES; role++) { /* so that the slowest are known at once */
        SPT_TRY(screen(benchmark, benchmark->last_winners[role]));
    }
    for (int at = 0; at < benchmark->record->case_count; at++) {
        SPT_TRY(screen(benchmark, at));
    }
    for (int at = spt_next_to_time_in_full(benchmark); at != SPT_NO_CASE;
         at = spt_next_to_time_in_full(benchmark)) {
        SPT_TRY(run_case(benchmark, at, true));
    }
    return SPT_OK;
}
