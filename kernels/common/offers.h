/* The tests of features that several kernels' offers share. */
#ifndef SPT_KERNELS_COMMON_OFFERS_H
#define SPT_KERNELS_COMMON_OFFERS_H

#include "kernels/operations/product.h"

static inline bool spt_has_simd(const spt_features *f) { return f->isa != SPT_ISA_PLAIN; }

/* On a CPU, fewer bytes repay their decoding only from here. */
static inline bool spt_streams_from_memory(const spt_features *f) { return f->cache_load >= 1; }

/* SpMV on a GPU. */

/* Past this, bandwidth decides; below it, the latency of one warp's work. */
static inline bool spt_is_large(const spt_features *f) { return f->cache_load >= 0.5; }

/* Formats with a thread for each row need short rows, or enough rows to fill the card. */
static inline bool spt_has_threads_enough(const spt_features *f) {
    return f->row_max <= 16 || f->row_max * 2000 <= f->rows;
}

/* Most entries need a sector of x to themselves, from a range that is larger than L2. */
static inline bool spt_gathers_from_memory(const spt_features *f) {
    return f->group_sectors >= 0.9 && f->group_span_bits > 23;
}

/* SpMM on a GPU. A conversion's cost there is the median of those measured, and most of it is
 * launches and waits. */

static inline int64_t spt_products(const spt_features *f) { return f->nnz * f->width; }

/* Whether a lane for each element of the result keeps the whole card busy. */
static inline bool spt_fills_the_card(const spt_features *f) { return f->rows * f->width > 600000; }

/* Two loads a lane pay from here. */
static inline bool spt_is_wide(const spt_features *f) { return f->width > 8; }

/* The card would wait for a row that one block of threads takes alone. */
static inline bool spt_has_huge_rows(const spt_features *f) {
    return f->row_max > 16384 && f->row_max * 1500 > spt_products(f);
}

/* Read in place, a column-major B gives few elements from each line, and is read often enough to
 * repay a row-major copy. Rows that several groups share use few of those lines together, however
 * alike they are. */
static inline bool spt_suits_packing(const spt_features *f) {
    const bool shares_rows =
        f->row_mean > 1024 ||
        (f->row_mean > 10 && spt_is_wide(f) && spt_products(f) > 6000000 && !spt_fills_the_card(f));
    return spt_is_by_columns(f) && (f->group_lines > 0.125 || shares_rows) &&
           spt_products(f) > 200000 && 4 * f->nnz >= 9 * f->cols;
}

#endif
