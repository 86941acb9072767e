/* From a CSR of dense blocks to one of their entries. */
#ifndef SPT_RUNTIME_API_IMPORT_BSR_LOOPS_H
#define SPT_RUNTIME_API_IMPORT_BSR_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"

typedef struct block_import {
    spt_matrix blocks; /* without values */
    int64_t height;
    int64_t width;
    bool by_rows;
    spt_matrix matrix;
    int32_t *origin;
} block_import;

SPT_PARALLEL_LOOP(point_row_in_blocks, block_import, b, row) {
    const int32_t *blocks = b->blocks.row_ptr + row / b->height;
    const int64_t above = row % b->height > 0 ? row % b->height * (blocks[1] - blocks[0]) : 0;
    b->matrix.row_ptr[row] = (int32_t)((blocks[0] * b->height + above) * b->width);
}

/* Row i % height of block i / height. */
SPT_PARALLEL_LOOP(spread_block_row, block_import, b, i) {
    const int64_t k = i / b->height;
    const int64_t r = i % b->height;
    const int32_t block_row = spt_range_of(b->blocks.row_ptr, b->blocks.rows, k);
    const int64_t first = b->matrix.row_ptr[block_row * b->height + r] +
                          (k - b->blocks.row_ptr[block_row]) * b->width;
    for (int64_t c = 0; c < b->width; c++) {
        const int64_t within = b->by_rows ? r * b->width + c : c * b->height + r;
        b->matrix.col_idx[first + c] = (int32_t)(b->blocks.col_idx[k] * b->width + c);
        b->origin[first + c] = (int32_t)(k * b->height * b->width + within);
    }
}

#endif
