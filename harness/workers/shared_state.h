/* The memory that a sweep shares with its worker process.
 *
 * The worker writes results here as it gets them, so they outlive its crash, and the next worker
 * finds what is left to do. Workers are forked, so pointers mean the same on both sides. */
#ifndef SPT_HARNESS_WORKERS_SHARED_STATE_H
#define SPT_HARNESS_WORKERS_SHARED_STATE_H

#include "harness/job.h"
#include "harness/timing/benchmark.h"
#include "harness/workers/loader.h"

typedef enum spt_stage {
    SPT_STAGE_STARTING,
    SPT_STAGE_LOADING,
    SPT_STAGE_MEASURING,
    SPT_STAGE_WAITING /* for the next matrix to be loaded, in mid-problem */
} spt_stage;

typedef struct spt_shared_state {
    /* Set before the first worker starts. Which kind of device there is, only a worker finds. */
    const spt_job *job;
    spt_sweep_list sweep_lists[SPT_CUDA + 1][SPT_MAX_TASKS];
    spt_case_record *cases;
    struct spt_solve_record *solves; /* one for each case; NULL in other operations */
    float *samples_us;
    size_t bytes; /* of those three */

    /* What a worker found when it started. The device's pointers are the worker's own. */
    spt_device device;
    char vendor_library[64];
    double read_gbps;
    double cache_gbps;

    /* The order. */
    const spt_source *source;
    const spt_source *next_source; /* NULL, or what to load meanwhile */

    /* How far it has got. */
    spt_heartbeat heartbeat;
    atomic_int stage;
    atomic_bool is_loading_next;
    atomic_int problems_done;

    /* The results. */
    spt_matrix_record matrix;
    spt_problem_record problems[SPT_MAX_TASKS];
    spt_arguments_text arguments[SPT_MAX_TASKS];
} spt_shared_state;

spt_status spt_shared_state_create(spt_shared_state **shared, const spt_job *job);

/* The cases of one source, on a kind of device. */
int spt_shared_state_cases(const spt_shared_state *shared, spt_device_kind kind);

/* Once the device is known: fails if the job's selection does not suit it. */
spt_status spt_shared_state_check_selection(const spt_shared_state *shared);

/* Clears the results, and sets the order. */
void spt_shared_state_set_source(spt_shared_state *shared, const spt_source *source,
                                 const spt_source *next_source);

/* NULL is allowed. */
void spt_shared_state_destroy(spt_shared_state *shared);

#endif
