/* What came of a solve, and that as a run of the database. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_REPORT_H
#define SPT_HARNESS_WORKLOADS_SOLVE_REPORT_H

#include "harness/workloads/solve/job.h"
#include "harness/workloads/solve/timed.h"
#include "results/store/write.h"

typedef struct spt_solve_side {
    spt_variant_name name; /* its preconditioner in a sweep, and otherwise its product */
    spt_solver_recipe recipe;
    double eigenvalues[SPT_MAX_EIGENVALUES]; /* of its first sample */
    bool is_named;                           /* by the user, and so never given up */
    spt_variant_record variant;
    /* Its warm time is to the solution, and its conversion the set-up. If it is ok, its solve is
     * the sample with the middle time. */
    spt_case_record *timing;
} spt_solve_side;

/* Start from {0}, and do not move it. */
typedef struct spt_solve_report {
    spt_solve_arguments arguments;
    char device[128];
    char vendor_library[64]; /* with its version; may be empty */
    char disturbance[SPT_REASON_BYTES];
    spt_solve_side sides[SPT_MAX_SIDES]; /* ours, and then the baselines */
    int count;
    /* The two that the speed-up compares. In a sweep they are the fastest of their kinds that did
     * what was asked, or NULL. */
    const spt_solve_side *own;
    const spt_solve_side *baseline;
    spt_case_record timings[SPT_MAX_SIDES];
    spt_solve_record solves[SPT_MAX_SIDES];
    float samples_us[SPT_MAX_SIDES][SPT_MAX_SOLVE_SAMPLES];
} spt_solve_report;

/* Whether a solve did what was asked. With both tolerances 0, that is only the iterations. */
bool spt_solve_succeeded(const spt_solve_report *report, const spt_solve_record *solve);

/* The time to the solution; infinite unless the side was timed and succeeded. */
double spt_side_total_us(const spt_solve_report *report, const spt_solve_side *side);

/* `product` is the work in one product. */
spt_status spt_solve_report_store(spt_solve_report *report, const spt_solve_job *job,
                                  spt_device *device, spt_counts product, spt_store *store);

/* Whether a product was wrong, or a side fell short: any, or in a sweep all of ours. */
bool spt_solve_has_finding(const spt_solve_report *report, bool is_sweep);

void spt_solve_report_free(spt_solve_report *report);

#endif
