#include "harness/workers/worker.h"

#include <omp.h>
#include <stdlib.h>

#include "harness/machine.h"
#include "harness/mkl/baseline.h"
#include "harness/trial.h"
#include "harness/workers/monitor.h"
#include "harness/workload.h"

typedef struct worker {
    spt_shared_state *shared;
    spt_device *device;
    spt_monitor monitor;
    spt_contention contention;
    spt_loader loader;
    spt_matrix matrix;
    bool *has_run;                   /* for each case of a source */
    const spt_sweep_list *last_list; /* that the last winners are in */
    int last_winners[SPT_ROLES];
} worker;

static worker this_process;

static void enter_stage(const worker *w, spt_stage stage) {
    w->shared->stage = (int)stage;
    w->shared->heartbeat.beats++;
}

spt_status spt_worker_start(spt_shared_state *shared, spt_warnings warnings) {
    worker *w = &this_process;
    w->shared = shared;
    w->loader = (spt_loader){
        .warnings = warnings, .busy = &shared->is_loading_next, .beats = &shared->heartbeat.beats};
    int previous = 0;
    if (shared->job->threads > 0) {
        omp_set_num_threads(shared->job->threads);
    }
    SPT_TRY(spt_device_open(&w->device, shared->job->device));
    /* Without a name, a GPU that has gone away would give the CPU. */
    SPT_CHECK(shared->device.kind == 0 || shared->device.kind == w->device->kind, SPT_ERROR_DEVICE,
              "%s is no longer available", shared->device.model);
    SPT_TRY(spt_device_enter(w->device, &previous));
    SPT_TRY(spt_device_keep_freed_memory(w->device));
    w->device->exact_threads = true;
    const int cases = spt_shared_state_cases(shared, w->device->kind);
    w->has_run = calloc((size_t)cases + 1, sizeof *w->has_run);
    SPT_CHECK(w->has_run != NULL, SPT_ERROR_MEMORY, "out of host memory while starting a worker");
    w->monitor = spt_monitor_of(w->device);
    spt_contention_start(&w->contention, w->device, "/proc");
    if (shared->device.kind == 0) {
        shared->device = *w->device;
        spt_vendor_version(w->device, shared->vendor_library, sizeof shared->vendor_library);
        SPT_TRY(spt_mkl_start(w->device, shared->vendor_library, sizeof shared->vendor_library));
        const spt_status status =
            spt_measure_bandwidths(w->device, &shared->read_gbps, &shared->cache_gbps);
        SPT_TRY(status == SPT_ERROR_MEMORY ? SPT_OK : status); /* they then stay unknown */
    }
    return SPT_OK;
}

static spt_status run_benchmark(worker *w, spt_benchmark *benchmark) {
    char *disturbance = benchmark->record->disturbance;
    spt_contention_look(&w->contention, NULL, 0);
    SPT_TRY(spt_benchmark_screen(benchmark));
    spt_monitor_look(&w->monitor, disturbance, sizeof benchmark->record->disturbance);
    enter_stage(w, SPT_STAGE_WAITING);
    spt_loader_wait(&w->loader); /* headline times are taken on a quiet host */
    enter_stage(w, SPT_STAGE_MEASURING);
    SPT_TRY(spt_benchmark_confirm(benchmark));
    spt_monitor_look(&w->monitor, disturbance, sizeof benchmark->record->disturbance);
    spt_contention_look(&w->contention, disturbance, sizeof benchmark->record->disturbance);
    return SPT_OK;
}

static void carry_winners_to(worker *w, const spt_sweep_list *sweep_list) {
    for (int role = 0; role < SPT_ROLES && w->last_list != NULL; role++) {
        const char *name = w->last_list->entries[w->last_winners[role]].name.text;
        w->last_winners[role] = (int)spt_max(spt_sweep_list_find(sweep_list, name), 0);
    }
    w->last_list = sweep_list;
}

static spt_status measure_problem(worker *w, int at, spt_trial *trial) {
    spt_shared_state *shared = w->shared;
    spt_problem_record *record = &shared->problems[at];
    spt_benchmark benchmark = {.device = w->device,
                               .task = spt_job_task(shared->job, shared->source, at),
                               .matrix = &w->matrix,
                               .sweep_list = &shared->sweep_lists[w->device->kind][at],
                               .samples = shared->job->samples,
                               .stops_early = shared->job->stops_early,
                               .skips_cold = shared->job->skips_cold,
                               .time_limit_s = shared->job->time_limit_s,
                               .is_steady = w->device->kind == SPT_CUDA,
                               .record = record,
                               .heartbeat = &shared->heartbeat,
                               .contention = &w->contention,
                               .has_run = w->has_run + (record->cases - shared->cases),
                               .last_winners = w->last_winners,
                               .trial = trial};
    const spt_workload *operation = spt_workload_of(benchmark.task.op);
    if (operation->counts != NULL) {
        record->counts = operation->counts(&benchmark.task, &w->matrix);
    }
    if (record->case_count == 0) {
        return SPT_OK;
    }
    carry_winners_to(w, benchmark.sweep_list);
    return run_benchmark(w, &benchmark);
}

/* Fails only if the device is lost. */
static spt_status measure(worker *w) {
    spt_shared_state *shared = w->shared;
    spt_trial trial = {0};
    spt_status status = SPT_OK;
    if (shared->next_source != NULL) {
        spt_loader_start(&w->loader, shared->next_source);
    }
    enter_stage(w, SPT_STAGE_MEASURING);
    while (status == SPT_OK && shared->problems_done < shared->job->tasks.count) {
        status = measure_problem(w, shared->problems_done, &trial);
        shared->problems_done += status == SPT_OK;
    }
    spt_trial_close(&trial);
    return status;
}

spt_status spt_worker_carry_out_order(void) {
    worker *w = &this_process;
    enter_stage(w, SPT_STAGE_LOADING);
    spt_status status =
        spt_tasks_take_matrices(&w->shared->job->tasks)
            ? spt_loader_take(&w->loader, w->shared->source, &w->matrix, &w->shared->matrix)
            : SPT_OK;
    status = status == SPT_OK ? measure(w) : status;
    spt_matrix_free(&w->matrix);
    return status;
}

void spt_worker_finish(void) {
    worker *w = &this_process;
    spt_loader_wait(&w->loader);
    spt_matrix_free(&w->loader.matrix);
    spt_device_close(w->device);
    free(w->has_run);
}
