/* One variant on one trial: converting, verifying and taking samples. */
#ifndef SPT_HARNESS_TIMING_RUNNER_H
#define SPT_HARNESS_TIMING_RUNNER_H

#include <stdatomic.h>

#include "core/loop_time.h"
#include "harness/timing/contention.h"
#include "harness/trial.h"

/* Start from {.trial, .beats, .contention}, and do not move it afterwards. */
typedef struct spt_runner {
    spt_trial *trial;
    atomic_int *beats; /* counts up before each conversion, call and sample */
    spt_contention *contention;
    /* Whether each warm or loop sample has a graph of its own. Now and then one graph of a short
     * kernel keeps a pace that is a tenth or more off the others', and a median should outvote it.
     */
    bool renews_batch;
    spt_call_limits limits; /* for long calls; only the first is ever given up */

    spt_prepared prepared;
    double convert_us;   /* the quickest conversion so far */
    spt_verdict verdict; /* the first wrong one; until then right, with the largest error */
    double call_us;      /* of one plain call, once verified */

    spt_batch *batch;
    int batch_calls;
    spt_loop loop;
    double latest_us[SPT_METRICS]; /* of a call or an iteration; sizes the next sample */
    int taken[SPT_METRICS];        /* samples, */
    int disturbed[SPT_METRICS];    /* and those that taking them again did not mend */
} spt_runner;

/* Converts, in place of any earlier one. */
spt_status spt_runner_convert(spt_runner *runner, const spt_variant *variant);

/* Checks a first call on a poisoned output, and if it is right, times a second. A long call
 * is timed the first time. */
spt_status spt_runner_verify(spt_runner *runner);

/* Appends samples to times[metric] until it has `count`, and sets its median. With `checked`, the
 * output is poisoned before them and checked after them. Does nothing once the verdict is wrong.
 * Calls that cannot be recorded have their warm samples as stream samples too. */
spt_status spt_runner_sample(spt_runner *runner, spt_metric metric, spt_series *times, int count,
                             bool checked);

/* Brings the operands back into the cache after other work. */
spt_status spt_runner_warm_up(spt_runner *runner);

/* Whether the median of some time rests on disturbed samples. */
bool spt_runner_was_disturbed(const spt_runner *runner);

void spt_runner_close(spt_runner *runner);

#endif
