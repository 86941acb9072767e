/* An output that is judged on the host. That costs many calls' time, so one that has the same bits
 * as the last keeps its verdict. */
#ifndef SPT_HARNESS_WORKLOADS_TRIANGULAR_OUTPUT_H
#define SPT_HARNESS_WORKLOADS_TRIANGULAR_OUTPUT_H

#include "harness/workload.h"

/* Starts as zeros. */
typedef struct spt_host_output {
    void *latest;
    void *judged;
    bool has_verdict;
    spt_verdict verdict; /* on `judged` */
} spt_host_output;

/* `output` is a copy of the trial's, on the host. */
typedef spt_status spt_output_judge(const spt_trial *trial, const void *output,
                                    spt_verdict *verdict);

/* Makes the trial's output, and room for its copies. */
spt_status spt_host_output_take(spt_host_output *output, spt_trial *trial, int64_t bytes);

/* Waits. */
spt_status spt_host_output_check(spt_host_output *output, const spt_trial *trial,
                                 spt_output_judge *judge, spt_verdict *verdict);

void spt_host_output_free(const spt_host_output *output);

/* A judge's tally of the elements. Starts as zeros. */
typedef struct spt_faults {
    int32_t count;
    int32_t first; /* the least place of a wrong one */
    double first_error;
    double first_bound;
    double max_error;
} spt_faults;

/* Places must ascend. An error of NaN counts as infinite. */
void spt_faults_add(spt_faults *faults, int32_t place, double error, double bound);

#endif
