/* What the CPU's factorisations keep of the pattern, and how they report a breakdown. */
#ifndef SPT_KERNELS_TRIANGULAR_FACTOR_PATTERN_H
#define SPT_KERNELS_TRIANGULAR_FACTOR_PATTERN_H

#include "kernels/operations/factor.h"

typedef struct spt_factor_pattern {
    int32_t *row_ptr;
    int32_t *col_idx;
    int32_t *diagonal; /* each row's entry there */
} spt_factor_pattern;

/* A kernel's functions, for a state that starts with one. The first refuses a matrix that is not
 * as factor.h says. */
spt_status spt_factor_pattern_analyse(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_factor_pattern_prepare(spt_instance *instance, const spt_matrix *matrix);

/* Keeps the least row in *broken_row, which starts as -1. Any thread may call it. */
void spt_note_breakdown(int32_t *broken_row, int32_t row);

typedef struct spt_factor_job {
    const spt_instance *instance;
    spt_factor_operands operands;
} spt_factor_job;

#endif
