#ifndef SPT_KERNELS_CSR_MERGE_STEPS_H
#define SPT_KERNELS_CSR_MERGE_STEPS_H

#include "core/step.h"
#include "kernels/csr/csr.h"

/* Row r's entries are items row_ptr[r] + r onwards, and its end is item row_ptr[r + 1] + r. */
SPT_STEP(merge_find_cut, spt_merge_layout, m, tile) {
    const int32_t *row_ptr = m->csr.row_ptr;
    const int64_t item = spt_min(tile * m->stride, (int64_t)row_ptr[m->rows] + m->rows);
    int32_t row = 0;
    for (int32_t beyond = m->rows; row < beyond;) {
        const int32_t middle = row + (beyond - row) / 2;
        if ((int64_t)row_ptr[middle + 1] + middle < item) {
            row = middle + 1;
        } else {
            beyond = middle;
        }
    }
    const int32_t entry = (int32_t)(item - row);
    m->cuts[tile].row = row;
    m->cuts[tile].entry = entry - row_ptr[row] <= SPT_MERGE_SNAP ? row_ptr[row] : entry;
}

#endif
