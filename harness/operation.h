/* What the harness needs to know of an operation, so that it knows none by name. */
#ifndef SPT_HARNESS_OPERATION_H
#define SPT_HARNESS_OPERATION_H

#include "kernels/kernel.h"
#include "results/records.h"

SPT_BEGIN_C

typedef enum spt_range {
    SPT_FINITE,       /* a right result is finite */
    SPT_MAY_OVERFLOW, /* the order of the sum decides whether it is */
    SPT_NOT_FINITE    /* an operand is Inf or NaN, so a right result is too */
} spt_range;

/* What one element of the output should be. */
typedef struct spt_expected {
    spt_number value;
    double bound;    /* how far either part may be off */
    float tolerance; /* the bound, relative to the sum of the terms' magnitudes */
    spt_range range;
} spt_expected;

typedef struct spt_operation {
    spt_op op;
    const char *arguments; /* canonical text, for `op_args` */
    const char *output;    /* its name in messages */
    int64_t (*input_count)(const spt_matrix *matrix);
    int64_t (*output_count)(const spt_matrix *matrix);
    spt_counts (*counts)(const spt_matrix *matrix, spt_value_type type);
    /* The result for alpha = 1 and beta = 0, with the matrix rounded to `type`. All is on the
     * host. The parts of `input` have random signs and magnitudes from 1/2 to 1. */
    void (*expect)(const spt_matrix *matrix, spt_value_type type, const void *input,
                   spt_expected *expected);
} spt_operation;

extern const spt_operation spt_spmv_operation;

/* NULL if the harness cannot measure it. */
const spt_operation *spt_operation_of(spt_op op);

/* A sum of products, in higher precision. Start from {0}. */
typedef struct spt_sum {
    long double re;
    long double im;
    long double magnitude; /* at least that of either part's terms, added up */
    int64_t terms;         /* in either part */
} spt_sum;

/* What any order of adding the terms up in `type` may give. */
spt_expected spt_expect_sum(const spt_sum *sum, spt_value_type type);

SPT_END_C

#endif
