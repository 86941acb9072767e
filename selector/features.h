/* What a matrix's pattern is like, in the terms that decide between formats. */
#ifndef SPT_SELECTOR_FEATURES_H
#define SPT_SELECTOR_FEATURES_H

#include "core/matrix.h"

SPT_BEGIN_C

/* The same for one matrix every time. Shares run from 0 to 1. */
typedef struct spt_features {
    int64_t rows;
    int64_t cols;
    int64_t nnz;
    int64_t bytes;     /* of the CSR, x and y */
    double cache_load; /* those bytes over the device's last-level cache */

    /* Of all rows' lengths. */
    double row_mean;
    double row_variance;
    int64_t row_max;
    int64_t empty_rows;

    /* Of a fixed sample of entries. Unsorted rows seem to have less structure than they do. */
    double diagonal_share;  /* entries whose diagonal goes on in the row above or below */
    double diagonal_fill;   /* nnz over rows times the diagonals seen: 1 if they are full */
    double block_share;     /* entries whose row and the one above or below start and end alike */
    double scattered_share; /* entries far from the main diagonal, with no neighbour close in x */
} spt_features;

/* `matrix` lives on `device`, which is the thread's current one. Waits for the result. */
spt_status spt_features_of(spt_device *device, const spt_matrix *matrix, spt_features *features);

SPT_END_C

#endif
