/* Timing work on a device: with CUDA events on a GPU, with the monotonic clock on a CPU. */
#ifndef SPT_CORE_CLOCK_H
#define SPT_CORE_CLOCK_H

#include "core/device.h"

SPT_BEGIN_C

/* Work to be timed. It is ordered on the device's stream and does not wait for it. */
typedef struct spt_work {
    spt_status (*call)(void *argument);
    void *argument;
} spt_work;

/* Several calls of some work, recorded once: a CUDA graph on a GPU, a loop on a CPU. */
typedef struct spt_batch spt_batch;

/* Microseconds on the host's monotonic clock. */
double spt_now_us(void);

/* The mean time of `calls` plain calls, back to back. */
spt_status spt_time_calls(spt_device *device, spt_work work, int calls, double *mean_us);

/* The time of one call, after the last-level cache is filled with other, clean lines. */
spt_status spt_time_cold(spt_device *device, spt_work work, double *us);

/* Records without running. Works whichever stream the device is on. */
spt_status spt_batch_record(spt_batch **batch, spt_device *device, spt_work work, int calls);

/* Runs the batch `replays` times, back to back, and gives the mean time of one call. */
spt_status spt_batch_time(spt_batch *batch, int replays, double *mean_us);

void spt_batch_destroy(spt_batch *batch);

SPT_END_C

#endif
