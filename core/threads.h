/* Running the parts of a job on a CPU's threads.
 *
 * An OpenMP team ends when its last thread does. So if other work keeps one thread from its core,
 * a job of microseconds takes a scheduler's time slice. A caller whose teams keep losing time does
 * all parts itself for a while (core/backoff.h). The parts are the same, and so are the results. */
#ifndef SPT_CORE_THREADS_H
#define SPT_CORE_THREADS_H

#include "core/device.h"

SPT_BEGIN_C

enum { SPT_JOB_BYTES = 96 };

typedef void spt_part_function(const void *argument, int part, int parts);

/* Calls `run` for each part, in any order, and on a thread for each if that pays. No part may wait
 * for work that another has not begun. The threads get a copy of `argument`, which has at most
 * SPT_JOB_BYTES, since each pointer that they follow into the caller's stack is a cache miss. */
void spt_parallel(const spt_device *device, int parts, spt_part_function *run, const void *argument,
                  size_t bytes);

#define SPT_PARALLEL(device, parts, run, argument)                                                 \
    do {                                                                                           \
        _Static_assert(sizeof(argument) <= SPT_JOB_BYTES, "the argument is too large");            \
        spt_parallel(device, parts, run, &(argument), sizeof(argument));                           \
    } while (0)

/* For a conversion's own OpenMP loop: `wanted`, or 1 while this caller does without its team. */
int spt_team_size(int wanted);

/* The clock that this caller's teams are timed by, in microseconds, from a fresh start. For tests;
 * NULL brings the real one back. */
void spt_set_team_clock(double (*now_us)(void));

SPT_END_C

#endif
