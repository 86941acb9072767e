/* The tests of features that the offers of kernels on segments share. */
#ifndef SPT_KERNELS_SEGMENTS_OFFERS_H
#define SPT_KERNELS_SEGMENTS_OFFERS_H

#include <math.h>

#include "kernels/operations/product.h"

enum { SPT_GPU_LINE_BYTES = 128 };

static inline int64_t spt_dense_row_bytes(const spt_features *f) {
    return f->width * f->value_bytes;
}

/* Each entry reads whole cache lines, and all of them take longer than the longest segment. */
static inline bool spt_gathers_many_lines(const spt_features *f) {
    const int64_t row_bytes = spt_dense_row_bytes(f);
    return !spt_is_by_columns(f) && row_bytes >= SPT_GPU_LINE_BYTES &&
           (double)f->nnz * (double)row_bytes >= 4e8;
}

/* Neighbouring rows have most of their columns in common, as in a mesh that is in order. */
static inline bool spt_shares_columns(const spt_features *f) { return f->group_sectors <= 0.2; }

static inline bool spt_is_skewed(const spt_features *f) { return f->long_share > 0.05; }

/* The dense rows that neighbouring rows read are mostly their own, or their node's, and spread
 * over more than the half of L2 that a multiprocessor can rely on. */
static inline bool spt_suits_clustering(const spt_features *f) {
    const double spanned_bytes = exp2(f->group_span_bits) * (double)spt_dense_row_bytes(f);
    const bool is_scattered =
        f->group_sectors > 0.5 || (f->block_share > 0.9 && f->group_lines > 0.1);
    return !spt_is_by_columns(f) && is_scattered &&
           2 * spanned_bytes * f->cache_load > (double)f->bytes;
}

/* Such a matrix may be a mesh whose nodes are in no order, which gains the most. */
static inline bool spt_suits_even_clusters(const spt_features *f) {
    return spt_suits_clustering(f) && !spt_is_skewed(f);
}

#endif
