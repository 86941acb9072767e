/* What `solve` is asked for. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_JOB_H
#define SPT_HARNESS_WORKLOADS_SOLVE_JOB_H

#include "datasets/source.h"
#include "harness/workloads/solve/options.h"

enum { SPT_MAX_SOLVE_SAMPLES = 1000 };

/* All text but `database` may be NULL. */
typedef struct spt_solve_job {
    const spt_source *source;
    const spt_matrix *matrix;
    const char *rhs;
    spt_solver_options options;
    spt_name_list preconditioners; /* one, unless it is a sweep */
    bool is_sweep;
    bool is_repeat; /* of a stored run, so that it gives up no side */
    int repetition;
    int block_size;      /* of block Jacobi; 0 for the default */
    spt_value_type type; /* 0 is f64, or c128 for a complex system */
    const char *device;
    const char *profile;
    const char *variant; /* in place of the selector's choice */
    int samples;

    const char *solution; /* a file for the own side's x */
    const char *database;
    const char *label;
    const char *commit;
    const char *command;
    spt_warnings warnings;
} spt_solve_job;

#endif
