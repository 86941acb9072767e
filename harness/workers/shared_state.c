#include "harness/workers/shared_state.h"

#include "harness/workers/child.h"
#include "results/store/solves.h"

int spt_shared_state_cases(const spt_shared_state *shared, spt_device_kind kind) {
    int cases = 0;
    for (int at = 0; at < shared->job->tasks.count; at++) {
        cases += shared->sweep_lists[kind][at].count;
    }
    return cases;
}

spt_status spt_shared_state_create(spt_shared_state **shared, const spt_job *job) {
    spt_shared_state *mapped = spt_share(sizeof *mapped);
    *shared = NULL;
    SPT_CHECK(mapped != NULL, SPT_ERROR_MEMORY, "out of host memory for the results");
    mapped->job = job;
    /* A failure matters only on the device that is found: see spt_shared_state_check_selection. */
    (void)spt_sweep_lists_choose(mapped->sweep_lists[SPT_CPU], &job->selection, &job->tasks,
                                 SPT_CPU);
    (void)spt_sweep_lists_choose(mapped->sweep_lists[SPT_CUDA], &job->selection, &job->tasks,
                                 SPT_CUDA);
    const size_t cases = (size_t)spt_max(spt_shared_state_cases(mapped, SPT_CPU),
                                         spt_shared_state_cases(mapped, SPT_CUDA));
    const size_t samples = 2 * cases * SPT_METRICS * (size_t)job->samples; /* with the confirmed */
    const size_t solves = spt_workload_of(job->tasks.items[0].op)->describe != NULL ? cases : 0;
    mapped->bytes = cases * sizeof(spt_case_record) + solves * sizeof(spt_solve_record) +
                    (samples + 1) * sizeof(float); /* never 0 */
    mapped->cases = spt_share(mapped->bytes);
    if (mapped->cases == NULL) {
        spt_shared_state_destroy(mapped);
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for %zu samples", samples);
    }
    spt_solve_record *after_cases = (spt_solve_record *)(mapped->cases + cases);
    mapped->solves = solves > 0 ? after_cases : NULL;
    mapped->samples_us = (float *)(after_cases + solves);
    *shared = mapped;
    return SPT_OK;
}

spt_status spt_shared_state_check_selection(const spt_shared_state *shared) {
    const spt_job *job = shared->job;
    if (spt_shared_state_cases(shared, shared->device.kind) > 0) {
        return SPT_OK;
    }
    spt_sweep_list again[SPT_MAX_TASKS];
    SPT_TRY(spt_sweep_lists_choose(again, &job->selection, &job->tasks, shared->device.kind));
    spt_sweep_lists_free(again, job->tasks.count);
    return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for the variants");
}

static float *give_room(spt_series times[SPT_METRICS], float *room, int samples) {
    for (int metric = 0; metric < SPT_METRICS; metric++) {
        times[metric] = (spt_series){.samples_us = room};
        room += samples;
    }
    return room;
}

void spt_shared_state_set_source(spt_shared_state *shared, const spt_source *source,
                                 const spt_source *next_source) {
    const spt_job *job = shared->job;
    spt_case_record *cases = shared->cases;
    float *room = shared->samples_us;
    for (int at = 0; at < job->tasks.count; at++) {
        const spt_sweep_list *sweep_list = &shared->sweep_lists[shared->device.kind][at];
        const spt_task task = spt_job_task(job, source, at);
        spt_problem_record *problem = &shared->problems[at];
        shared->arguments[at] = spt_arguments_format(task.op, &task.arguments);
        *problem = (spt_problem_record){.op = task.op->name,
                                        .op_args = shared->arguments[at].text,
                                        .precision = spt_value_type_name(task.type),
                                        .cases = cases,
                                        .case_count = sweep_list->count};
        for (int entry = 0; entry < sweep_list->count; entry++, cases++) {
            problem->cases[entry] = (spt_case_record){
                .variant = &sweep_list->entries[entry].record,
                .solve = shared->solves != NULL ? &shared->solves[cases - shared->cases] : NULL};
            room = give_room(problem->cases[entry].times, room, job->samples);
            room = give_room(problem->cases[entry].confirmed, room, job->samples);
        }
    }
    shared->source = source;
    shared->next_source = next_source;
    shared->problems_done = 0;
}

void spt_shared_state_destroy(spt_shared_state *shared) {
    if (shared != NULL) {
        spt_sweep_lists_free(shared->sweep_lists[SPT_CPU], SPT_MAX_TASKS);
        spt_sweep_lists_free(shared->sweep_lists[SPT_CUDA], SPT_MAX_TASKS);
        spt_unshare(shared->cases, shared->bytes);
        spt_unshare(shared, sizeof *shared);
    }
}
