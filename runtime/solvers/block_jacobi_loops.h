/* Inverting the blocks on a matrix's diagonal. */
#ifndef SPT_RUNTIME_SOLVERS_BLOCK_JACOBI_LOOPS_H
#define SPT_RUNTIME_SOLVERS_BLOCK_JACOBI_LOOPS_H

#include "core/matrix.h"
#include "kernels/common/arithmetic.h"
#include "runtime/solvers/settings.h"

typedef struct block_inversion {
    spt_matrix a;
    /* Its values are the dense blocks, one after another and by rows. The last may be smaller.
     * Without row_ptr, only they are written. */
    spt_matrix inverse;
    int32_t edge;
    int32_t *first_singular; /* a row; starts past the last */
} block_inversion;

typedef struct dense_block {
    spt_value_type type;
    void *values;
    int32_t edge;
} dense_block;

SPT_IN_LOOP spt_number block_get(dense_block b, int row, int col) {
    return spt_value_get(b.type, b.values, row * b.edge + col);
}

SPT_IN_LOOP void block_set(dense_block b, int row, int col, spt_number value) {
    spt_value_set(b.type, b.values, row * b.edge + col, value);
}

SPT_IN_LOOP void block_swap(dense_block b, int row, int col, int other_row, int other_col) {
    const spt_number kept = block_get(b, row, col);
    block_set(b, row, col, block_get(b, other_row, other_col));
    block_set(b, other_row, other_col, kept);
}

SPT_IN_LOOP void block_copy_out(const spt_matrix *a, int32_t first, dense_block b) {
    for (int row = 0; row < b.edge; row++) {
        for (int col = 0; col < b.edge; col++) {
            block_set(b, row, col, number_of(0, 0));
        }
        for (int32_t e = a->row_ptr[first + row]; e < a->row_ptr[first + row + 1]; e++) {
            const int32_t col = a->col_idx[e] - first;
            if (col >= 0 && col < b.edge) {
                block_set(b, row, col,
                          plus(block_get(b, row, col), spt_value_get(a->type, a->values, e)));
            }
        }
    }
}

/* Clears column k but for the pivot, and keeps the inverse's column in its place. */
SPT_IN_LOOP void block_eliminate(dense_block b, int k, spt_number reciprocal) {
    block_set(b, k, k, number_of(1, 0));
    for (int col = 0; col < b.edge; col++) {
        block_set(b, k, col, times(reciprocal, block_get(b, k, col)));
    }
    for (int row = 0; row < b.edge; row++) {
        if (row != k) {
            const spt_number factor = block_get(b, row, k);
            block_set(b, row, k, number_of(0, 0));
            for (int col = 0; col < b.edge; col++) {
                block_set(b, row, col,
                          minus(block_get(b, row, col), times(factor, block_get(b, k, col))));
            }
        }
    }
}

/* Gauss-Jordan in place, with partial pivoting. Gives whether there is an inverse. */
SPT_IN_LOOP bool block_invert(dense_block b) {
    uint8_t pivots[SPT_MAX_BLOCK_SIZE] = {0};
    for (int k = 0; k < b.edge; k++) {
        int pivot = k;
        for (int row = k + 1; row < b.edge; row++) {
            pivot = size_of(block_get(b, row, k)) > size_of(block_get(b, pivot, k)) ? row : pivot;
        }
        pivots[k] = (uint8_t)pivot;
        for (int col = 0; col < b.edge && pivot != k; col++) {
            block_swap(b, k, col, pivot, col);
        }
        const spt_number reciprocal = spt_quotient(number_of(1, 0), block_get(b, k, k));
        if (!fits_in(b.type, reciprocal)) {
            return false;
        }
        block_eliminate(b, k, reciprocal);
    }
    for (int k = b.edge - 1; k >= 0; k--) {
        for (int row = 0; row < b.edge && pivots[k] != k; row++) {
            block_swap(b, row, k, row, pivots[k]);
        }
    }
    return true;
}

SPT_PARALLEL_LOOP(invert_diagonal_block, block_inversion, v, block) {
    const int32_t first = (int32_t)block * v->edge;
    const int32_t start = first * v->edge;
    const dense_block b = {v->a.type,
                           (char *)v->inverse.values + start * spt_value_bytes(v->a.type),
                           (int32_t)spt_min(v->edge, v->a.rows - first)};
    block_copy_out(&v->a, first, b);
    if (!block_invert(b)) {
        spt_atomic_min(v->first_singular, first);
    }
    for (int row = 0; row < b.edge && v->inverse.row_ptr != NULL; row++) {
        v->inverse.row_ptr[first + row + 1] = start + (row + 1) * b.edge;
        for (int col = 0; col < b.edge; col++) {
            v->inverse.col_idx[start + row * b.edge + col] = first + col;
        }
    }
}

#endif
