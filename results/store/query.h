/* Reading timings back, for tuning. */
#ifndef SPT_RESULTS_STORE_QUERY_H
#define SPT_RESULTS_STORE_QUERY_H

#include "results/store/records.h"
#include "results/store/store.h"

/* A case. Its text lasts only as long as the visit. */
typedef struct spt_timing {
    const char *device;      /* the model */
    const char *device_kind; /* "cpu" or "cuda" */
    int64_t cache_bytes;
    int threads;     /* or multiprocessors */
    int cpu_threads; /* 0 on a GPU */
    const char *matrix;
    const char *fingerprint;
    const char *source;
    const char *group;    /* these two are empty if unknown */
    const char *features; /* JSON */
    const char *op;
    const char *op_args;
    const char *precision;
    spt_variant_record variant; /* without its kernel and format */
    const char *status;         /* only "ok" has times and sizes */
    const char *disturbance;    /* may be empty */
    /* What to rank by: the loop time, unless another variant on this pattern lacks one. For a
     * solve it is the time without set-up. */
    bool by_loop;
    double ranking_us;
    double warm_us;
    double convert_us;
    int64_t bytes;
} spt_timing;

typedef spt_status (*spt_timing_visitor)(void *visitor, const spt_timing *timing);

/* Visits each device's newest result for each case; a CPU is another device with each number of
 * threads. Results with random values count only where their pattern has none with true ones. A
 * solve has just its method as `op_args`, and is skipped unless it converged. Only the runs whose
 * id or label is in `runs` count, or all if `run_count` is 0; a name that fits no run is
 * SPT_ERROR_INVALID. The order is by device, op, op_args, precision, fingerprint and matrix, and
 * then fastest first, untimed last. A visit that fails ends the walk. */
spt_status spt_store_newest(spt_store *store, const char *const *runs, int run_count,
                            spt_timing_visitor visit, void *visitor);

#endif
