/* Neighbouring rows with the same columns or offsets, which a CPU's conversions take together. */
#ifndef SPT_KERNELS_COMMON_ALIKE_ROWS_H
#define SPT_KERNELS_COMMON_ALIKE_ROWS_H

#include "kernels/common/pattern.h"

/* Whether a row, which is not the first, has the columns of the one above plus `shift`, in order.
 */
static inline bool spt_follows_above(const spt_pattern *p, int32_t row, int32_t shift) {
    const int32_t length = spt_row_length(p, row);
    const int32_t *cols = p->col_idx + p->row_ptr[row];
    if (spt_row_length(p, row - 1) != length || (length > 0 && cols[0] - cols[-length] != shift)) {
        return false;
    }
    int32_t differences = 0;
    for (int32_t k = 0; k < length; k++) {
        differences |= (cols[k] - cols[k - length]) ^ shift;
    }
    return differences == 0;
}

#endif
