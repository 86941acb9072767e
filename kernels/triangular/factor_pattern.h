/* What the factorisations keep of the pattern, on either kind of device. */
#ifndef SPT_KERNELS_TRIANGULAR_FACTOR_PATTERN_H
#define SPT_KERNELS_TRIANGULAR_FACTOR_PATTERN_H

#include "kernels/operations/factor.h"

SPT_BEGIN_C

typedef struct spt_factor_pattern {
    int32_t *row_ptr;
    int32_t *col_idx;
    int32_t *diagonal; /* each row's entry there */
} spt_factor_pattern;

/* The first rows that a factorisation cannot take, or SPT_NO_ROW. */
typedef struct spt_unfit_rows {
    int32_t unsorted; /* its columns do not strictly ascend */
    int32_t without_diagonal;
} spt_unfit_rows;

/* Writes each sorted row's entry on the diagonal, and waits. */
spt_status spt_locate_diagonal(spt_workspace *memory, const spt_matrix *matrix, int32_t *diagonal,
                               spt_unfit_rows *unfit);

/* A kernel's functions, for a state that starts with a pattern. The first refuses a matrix that is
 * not as factor.h says. */
spt_status spt_factor_pattern_analyse(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_factor_pattern_prepare(spt_instance *instance, const spt_matrix *matrix);

SPT_END_C

#endif
