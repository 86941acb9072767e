#include <sched.h>

#include "kernels/triangular/schedule.h"

/* A longer wait is probably for a thread that has lost its core. */
enum { SPINS_BEFORE_YIELDING = 1 << 15 };

typedef struct job {
    const spt_schedule *schedule;
    spt_rows_function *run;
    const void *argument;
} job;

static void wait_for(const spt_task_flag *flag, uint32_t run) {
    for (int64_t spins = 0; __atomic_load_n(&flag->number, __ATOMIC_ACQUIRE) != run; spins++) {
        if (spins >= SPINS_BEFORE_YIELDING) {
            (void)sched_yield();
        }
    }
}

static void take_tasks(const void *argument, int thread, int threads) {
    const job *j = argument;
    const spt_schedule s = *j->schedule;
    (void)threads;
    while (thread < s.threads) {
        const int64_t task = __atomic_fetch_add(&s.flags[s.tasks].number, 1, __ATOMIC_RELAXED);
        if (task >= s.tasks) {
            return;
        }
        for (int32_t at = s.wait_ptr[task]; at < s.wait_ptr[task + 1]; at++) {
            wait_for(&s.flags[s.waits[at]], s.runs);
        }
        j->run(j->argument, s.task_ptr[task], s.task_ptr[task + 1], thread);
        __atomic_store_n(&s.flags[task].number, s.runs, __ATOMIC_RELEASE);
    }
}

void spt_schedule_run(const spt_device *device, spt_schedule *schedule, spt_rows_function *run,
                      const void *argument) {
    if (schedule->threads == 1) {
        run(argument, 0, schedule->rows, 0);
        return;
    }
    const job j = {schedule, run, argument};
    schedule->runs++;
    schedule->flags[schedule->tasks].number = 0;
    /* The team stays whole, as spt_threads_for explains. */
    SPT_PARALLEL(device, (int)spt_max(schedule->threads, device->processors), take_tasks, j);
}
