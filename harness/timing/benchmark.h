/* Measuring a list of variants on one problem.
 *
 * The screening verifies every variant and takes a few samples of it, and then times in full those
 * near our best or the vendor's. The confirmation converts and times afresh, in turns, all that a
 * printed ratio may compare. All progress is kept in the record, so another process can carry on
 * where one has died. */
#ifndef SPT_HARNESS_TIMING_BENCHMARK_H
#define SPT_HARNESS_TIMING_BENCHMARK_H

#include "harness/sweep_list.h"
#include "harness/timing/runner.h"

enum { SPT_NO_CASE = -1 };

/* What another process may watch. */
typedef struct spt_heartbeat {
    atomic_int beats;         /* counts up while the work moves on */
    atomic_int at_case;       /* the one to blame for a crash, or SPT_NO_CASE */
    atomic_bool is_preparing; /* the problem itself */
} spt_heartbeat;

typedef struct spt_benchmark {
    spt_device *device;
    spt_task task;
    const spt_matrix *matrix; /* on the host */
    const spt_sweep_list *sweep_list;
    int samples;
    bool stops_early;
    bool skips_cold;
    double time_limit_s; /* after which the process is ended; 0 for none */
    bool is_steady;      /* long calls vary little, as on a GPU */

    /* Has a case for each variant, and room for `samples` in each series. */
    spt_problem_record *record;
    spt_heartbeat *heartbeat;
    spt_contention *contention;

    /* These outlast the problem, and start as zeros. */
    bool *has_run;     /* for each variant: whether it has in this process and task */
    int *last_winners; /* for each role: the last case that had it */

    spt_trial *trial; /* closed, or open for the same matrix; left for the caller to close */
} spt_benchmark;

/* What befalls a variant goes into the record. These two fail only if the device is lost. */
spt_status spt_benchmark_screen(spt_benchmark *benchmark);
spt_status spt_benchmark_confirm(spt_benchmark *benchmark);

/* The rest is what those two share. */

/* The time that ranks variants: the loop time, where the operation has one. */
spt_metric spt_benchmark_ranking(const spt_benchmark *benchmark);

/* Whether a variant gets this time: one that is timed in full, or any other. */
bool spt_benchmark_takes(const spt_benchmark *benchmark, spt_metric metric, bool in_full);

/* Opens the trial unless it is open. If that cannot be done, the problem is abandoned. */
bool spt_benchmark_open_trial(spt_benchmark *benchmark);

spt_runner spt_benchmark_runner(spt_benchmark *benchmark);

/* Records what became of a case. Gives whether all went well. */
bool spt_benchmark_settle(spt_benchmark *benchmark, int at, const spt_runner *runner,
                          spt_status status);

/* Follows a case's work on the device, once its runner is closed. Fails if the device is lost. */
spt_status spt_benchmark_end_case(spt_benchmark *benchmark, int at);

#endif
