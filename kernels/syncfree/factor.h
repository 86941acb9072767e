/* The exact factors on a GPU in one launch. A warp factorises a row, and polls the entries that it
 * needs of earlier ones. Rows are taken level by level, as in a solve with the lower triangle. */
#ifndef SPT_KERNELS_SYNCFREE_FACTOR_H
#define SPT_KERNELS_SYNCFREE_FACTOR_H

#include "kernels/triangular/factor_pattern.h"

SPT_BEGIN_C

typedef struct spt_syncfree_factors {
    spt_factor_pattern pattern;
    int32_t rows;
    int32_t *order; /* the rows by level */
    void *given;    /* a copy of the values, since the factors start as unwritten */
    uint32_t *counter;
} spt_syncfree_factors;

/* Writes 0, 1, 2 and so on. */
spt_status spt_number_rows_cuda(spt_device *device, int32_t *rows, int32_t count);

spt_status spt_syncfree_factor_cuda(spt_instance *instance, const spt_factor_operands *operands);

SPT_END_C

#endif
