/* SpMM on a CPU. A format only says where each row's entries lie, as runs, and one kernel
 * multiplies a batch of runs by a few columns of B at a time. */
#ifndef SPT_KERNELS_COMMON_RUNS_H
#define SPT_KERNELS_COMMON_RUNS_H

#include "kernels/operations/product.h"

/* Few enough that their entries stay in the cache from one tile of columns to the next. */
enum { SPT_BATCH_RUNS = 128 };

enum { SPT_MAX_RUN_HEIGHT = 3 };

typedef struct spt_run {
    int32_t row;
    int32_t first; /* slot */
    int32_t count;
} spt_run;

/* Each run stands for `height` rows from its own on, which have the same columns. Row h of them
 * has a slot's value in values[slot * height + h]. */
typedef struct spt_run_list {
    const spt_run *items;
    int count;
    int height;
    int32_t stride; /* from one of a run's slots to the next; 1 if they are taller than a row */
    bool adds;      /* atomically, to rows that beta has been applied to */
    const int32_t *col_idx;
    const void *values;
} spt_run_list;

/* The greatest height that the instance's types and instruction set have code for. */
int spt_max_run_height(const spt_instance *instance);

/* C[row] = alpha run B + beta C[row] for each run. */
void spt_multiply_runs(const spt_instance *instance, const spt_operands *operands,
                       const spt_run_list *list);

/* Collects one thread's runs of single rows, whose values are the instance's. Start with all but
 * the last two members set. */
typedef struct spt_runs {
    const spt_instance *instance;
    const spt_operands *operands;
    const int32_t *col_idx;
    int32_t stride;
    bool adds;
    int count;
    spt_run items[SPT_BATCH_RUNS];
} spt_runs;

/* Multiplies the runs, after which there are none. */
void spt_runs_flush(spt_runs *runs);

static inline void spt_runs_add(spt_runs *runs, spt_run run) {
    runs->items[runs->count++] = run;
    if (runs->count == SPT_BATCH_RUNS) {
        spt_runs_flush(runs);
    }
}

/* How many threads the product is worth. */
int spt_runs_threads(const spt_instance *instance, const spt_operands *operands);

/* Where share `part` of `parts` starts, among `count` groups of `rows` rows whose slots `offsets`
 * accumulates. A row costs as much as a few slots, since it is written even if it is empty. */
int32_t spt_runs_share(const int32_t *offsets, int32_t count, int32_t rows, int part, int parts);

#endif
