/* Flat slices, for matrices so small that a product is a chain of waits for L2.
 *
 * Rows get their lanes as slices.h describes. But every slice has `depth` steps, a column has all
 * of its bits, and a lane names its row in full. So a lane knows where its entries are without
 * reading a description first, and waits twice instead of three times. Padding's column is -1. */
#ifndef SPT_KERNELS_SLICES_FLAT_H
#define SPT_KERNELS_SLICES_FLAT_H

#include "kernels/slices/slices.h"

SPT_BEGIN_C

/* Of a lane's word; its row is above them. They hold 1 + log2 of the row's lanes, or 0 if idle. */
enum { SPT_FLAT_CLASS_BITS = 4 };

typedef struct spt_flat_layout {
    uint32_t *lanes;
    int32_t *cols;
    int32_t long_blocks;
} spt_flat_layout;

typedef struct spt_flat_build {
    spt_slices_build slices;
    spt_flat_layout layout;
} spt_flat_build;

spt_status spt_flat_run_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
