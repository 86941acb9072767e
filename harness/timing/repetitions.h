/* Google Benchmark, for C. One thread at a time may use it. */
#ifndef SPT_HARNESS_TIMING_REPETITIONS_H
#define SPT_HARNESS_TIMING_REPETITIONS_H

#include "core/status.h"

SPT_BEGIN_C

/* Takes one sample with a clock of its own. */
typedef spt_status (*spt_sampler)(void *argument, double *us);

/* Runs `count` repetitions of a manually timed benchmark, and gives the times that it reports.
 * After a failure the sampler is not called again. */
spt_status spt_run_repetitions(spt_sampler sample, void *argument, int count, float *samples_us);

SPT_END_C

#endif
