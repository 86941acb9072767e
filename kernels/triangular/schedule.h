/* An order for the rows of a triangle on a CPU, cut into tasks for its threads.
 *
 * Neighbouring rows that each read the one before form a chain, which stays together. A chain's
 * level is one more than the highest among the chains that it reads. Rows are taken level by level.
 * A wide level is cut into a task for each thread, and a run of narrow ones is a single task.
 *
 *     | a . . . . |     chains  0 1, 2, 3 4
 *     | b c . . . |     levels  0    0  1
 *     | . . d . . |     tasks   0 1 | 2 | 3 4
 *     | . e . f . |
 *     | . . g h i |
 *
 * Threads take the tasks in order from one counter, and a task waits only for earlier ones. Those
 * are already in the hands of running threads, so no number of threads, and no value, can make it
 * wait for ever. */
#ifndef SPT_KERNELS_TRIANGULAR_SCHEDULE_H
#define SPT_KERNELS_TRIANGULAR_SCHEDULE_H

#include "kernels/common/cpu.h"
#include "kernels/common/pattern.h"

typedef struct spt_schedule_rules {
    bool is_upper;
    int threads;
    int32_t max_chain; /* rows */
    int32_t grain;     /* the least entries and rows that are worth a task */
    /* Whether a task waits for all of the level before it, or only for the tasks that it reads. */
    bool has_barriers;
} spt_schedule_rules;

typedef struct spt_task_flag {
    _Alignas(SPT_LINE_BYTES) uint32_t number;
} spt_task_flag;

typedef struct spt_schedule {
    int32_t *order; /* the rows; NULL where they come as in substitution */
    int32_t rows;
    bool is_upper;
    int threads;
    double shared; /* the share of the work that is in wide levels */
    int32_t tasks;
    int32_t *task_ptr; /* places in the order */
    int32_t *wait_ptr;
    int32_t *waits;
    spt_task_flag *flags; /* for each task, the last run that did it; and then the counter */
    uint32_t runs;
} spt_schedule;

static inline int32_t spt_row_at(const spt_schedule *s, int32_t place) {
    return s->order != NULL ? s->order[place] : s->is_upper ? s->rows - 1 - place : place;
}

/* The rows as in substitution, on the calling thread. */
static inline spt_schedule spt_serial_schedule(int32_t rows, bool is_upper) {
    return (spt_schedule){.rows = rows, .is_upper = is_upper, .threads = 1};
}

/* Entries outside the triangle are ignored. Keeps its arrays in `memory`. */
spt_status spt_schedule_make(spt_workspace *memory, const spt_pattern *pattern,
                             spt_schedule_rules rules, spt_schedule *schedule);

/* Does the rows at places [first, end). `thread` is below the schedule's threads. */
typedef void spt_rows_function(const void *argument, int32_t first, int32_t end, int thread);

void spt_schedule_run(const spt_device *device, spt_schedule *schedule, spt_rows_function *run,
                      const void *argument);

#endif
