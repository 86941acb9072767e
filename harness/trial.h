/* A problem made ready on its device: the matrix, the operands and the right answer. */
#ifndef SPT_HARNESS_TRIAL_H
#define SPT_HARNESS_TRIAL_H

#include "harness/operation.h"

/* Must not move once open. */
typedef struct spt_trial {
    const spt_operation *operation;
    spt_problem problem;
    spt_operands operands;

    spt_scalar alpha;
    spt_scalar beta;
    int64_t outputs;
    spt_expected *expected;
    struct output_verdict *verdict;
    spt_workspace memory;
} spt_trial;

typedef struct spt_verdict {
    bool right;
    /* The largest difference from the reference, relative to the sum of the terms' magnitudes. */
    double error;
    char fault[SPT_REASON_BYTES]; /* what is wrong, if anything */
} spt_verdict;

/* Declines a complex matrix in a real type. Close the trial even after a failure. */
spt_status spt_trial_open(spt_trial *trial, spt_device *device, const spt_operation *operation,
                          const spt_matrix *host, spt_value_type type);

/* Fills the output with NaN. */
spt_status spt_trial_poison(spt_trial *trial);

/* Waits, and compares the output with the reference. */
spt_status spt_trial_check(spt_trial *trial, spt_verdict *verdict);

/* Does nothing to a zeroed or closed trial. */
void spt_trial_close(spt_trial *trial);

#endif
