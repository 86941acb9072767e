#include "harness/timing/benchmark.h"

#include <math.h>
#include <stdio.h>

#include "harness/trial.h"
#include "harness/workload.h"

spt_metric spt_benchmark_ranking(const spt_benchmark *benchmark) {
    return spt_workload_of(benchmark->task.op)->has_loop ? SPT_LOOP : SPT_WARM;
}

/* A kernel that cannot be captured is compared on stream time, so all the others need one. */
static bool compares_streams(const spt_benchmark *benchmark) {
    for (int at = 0; at < benchmark->sweep_list->count; at++) {
        if (benchmark->sweep_list->entries[at].record.needs_plain_calls) {
            return true;
        }
    }
    return false;
}

bool spt_benchmark_takes(const spt_benchmark *benchmark, spt_metric metric, bool in_full) {
    if (spt_has_long_calls(benchmark->task.op)) {
        return metric == SPT_WARM;
    }
    switch (metric) {
    case SPT_STREAM:
        return in_full || compares_streams(benchmark);
    case SPT_COLD:
        return in_full && !benchmark->skips_cold;
    default:
        return metric == SPT_WARM || metric == spt_benchmark_ranking(benchmark);
    }
}

/* Taking memory from the driver is slow, and would count against the first conversion. */
static void grow_pool(spt_benchmark *benchmark) {
    spt_device *device = benchmark->device;
    const int64_t bytes = 2 * spt_conversion_limit(&benchmark->trial->problem.matrix);
    void *memory = NULL;
    if (device->kind == SPT_CUDA &&
        spt_device_alloc(device, &memory, spt_min(bytes, device->memory_bytes / 2)) == SPT_OK) {
        spt_device_free(device, memory);
    }
}

bool spt_benchmark_open_trial(spt_benchmark *benchmark) {
    if (benchmark->trial->workload != NULL &&
        spt_task_equal(&benchmark->trial->task, &benchmark->task)) {
        return true;
    }
    benchmark->heartbeat->at_case = SPT_NO_CASE;
    benchmark->heartbeat->beats++;
    benchmark->heartbeat->is_preparing = true;
    const spt_status status =
        spt_trial_open(benchmark->trial, benchmark->device, &benchmark->task, benchmark->matrix);
    benchmark->heartbeat->is_preparing = false;
    benchmark->heartbeat->beats++;
    if (status != SPT_OK) {
        spt_problem_abandon(benchmark->record,
                            status == SPT_ERROR_DECLINED ? SPT_CASE_SKIPPED : SPT_CASE_FAILED,
                            spt_last_error());
        spt_trial_close(benchmark->trial);
        return false;
    }
    if (benchmark->trial->workload->counts == NULL) {
        benchmark->record->counts = benchmark->trial->counts;
    }
    grow_pool(benchmark);
    return true;
}

spt_runner spt_benchmark_runner(spt_benchmark *benchmark) {
    static const double SHARE_OF_LIMIT = 0.9; /* so that a long call ends before its process does */
    const double limit_us = SHARE_OF_LIMIT * 1e6 * benchmark->time_limit_s;
    return (spt_runner){.trial = benchmark->trial,
                        .beats = &benchmark->heartbeat->beats,
                        .contention = benchmark->contention,
                        .renews_batch = !benchmark->stops_early,
                        .limits = {limit_us > 0 ? limit_us : INFINITY, INFINITY}};
}

bool spt_benchmark_settle(spt_benchmark *benchmark, int at, const spt_runner *runner,
                          spt_status status) {
    spt_case_record *record = &benchmark->record->cases[at];
    if (status != SPT_OK) {
        spt_case_settle(record, status == SPT_ERROR_DECLINED ? SPT_CASE_SKIPPED : SPT_CASE_FAILED,
                        spt_last_error());
        return false;
    }
    record->error = fmax(record->error, runner->verdict.error);
    if (!runner->verdict.right) {
        spt_case_settle(record, SPT_CASE_WRONG, runner->verdict.fault);
        return false;
    }
    record->outcome = SPT_CASE_OK;
    if (spt_runner_was_disturbed(runner)) {
        (void)snprintf(benchmark->record->disturbance, sizeof benchmark->record->disturbance, "%s",
                       benchmark->contention->cause);
    }
    return true;
}

spt_status spt_benchmark_end_case(spt_benchmark *benchmark, int at) {
    spt_status status = spt_device_sync(benchmark->device);
    spt_case_record *record = &benchmark->record->cases[at];
    if (status != SPT_OK && record->outcome != SPT_CASE_FAILED) {
        spt_case_settle(record, SPT_CASE_FAILED, spt_last_error());
    }
    if (record->outcome >= SPT_CASE_WRONG) { /* it may have written anywhere */
        spt_trial_close(benchmark->trial);
    }
    /* An error stays with a plug-in's own CUDA runtime, where its next kernel would meet it. */
    if (record->outcome == SPT_CASE_FAILED && record->variant->plugin != NULL &&
        benchmark->device->kind == SPT_CUDA) {
        status = SPT_FAIL(SPT_ERROR_DEVICE, "%s", record->reason);
    }
    benchmark->heartbeat->at_case = SPT_NO_CASE;
    return status;
}
