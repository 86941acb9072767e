/* What came of a solve, and that as a run of the database. */
#ifndef SPT_HARNESS_WORKLOADS_SOLVE_REPORT_H
#define SPT_HARNESS_WORKLOADS_SOLVE_REPORT_H

#include "harness/workloads/solve/job.h"
#include "kernels/variant.h"
#include "results/store/solves.h"

enum { SPT_SIDE_OWN, SPT_SIDE_BASELINE, SPT_SIDES };

typedef struct spt_solve_side {
    spt_variant_name name; /* "auto" for the selector */
    spt_variant_name product;
    spt_variant_record variant;
    spt_case_record *timing; /* its warm time is to the solution, and its conversion the set-up */
    spt_solve_record *solve; /* of the sample with the middle time, if the timing is ok */
} spt_solve_side;

/* Start from {0}, and do not move it. */
typedef struct spt_solve_report {
    spt_solve_settings settings; /* completed */
    spt_variant_name preconditioner;
    char device[128];
    char vendor_library[64]; /* with its version; may be empty */
    char disturbance[SPT_REASON_BYTES];
    spt_solve_side sides[SPT_SIDES];
    spt_case_record timings[SPT_SIDES];
    spt_solve_record solves[SPT_SIDES];
    float samples_us[SPT_SIDES][SPT_MAX_SOLVE_SAMPLES];
} spt_solve_report;

/* `rhs_name` stands for b in `op_args`, and `product` is the work in one product. */
spt_status spt_solve_report_store(spt_solve_report *report, const spt_solve_job *job,
                                  spt_device *device, const char *rhs_name, spt_counts product,
                                  spt_store *store);

/* Whether a product was wrong, or a solve fell short of what was asked. With both tolerances 0,
 * all that is asked for is the iterations. */
bool spt_solve_has_finding(const spt_solve_report *report);

void spt_solve_report_free(spt_solve_report *report);

#endif
