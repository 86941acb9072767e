/* CSR: the caller's own layout, copied or borrowed.
 *
 *     | a . b |     row_ptr  0 2 2 3
 *     | . . . |     col_idx  0 2 1
 *     | . c . |     values   a b c                                                            */
#ifndef SPT_KERNELS_CSR_H
#define SPT_KERNELS_CSR_H

#include "kernels/operations/product.h"

SPT_BEGIN_C

enum { SPT_CSR_LANES, SPT_CSR_THREADS };

/* csr_merge cuts the merged list of entries and row ends (Merrill and Garland, 2016) into equal
 * tiles, one for each block. A cut that falls within a row's first SPT_MERGE_SNAP entries moves
 * back to the row's start, so only longer rows are ever shared between blocks. */
enum { SPT_MERGE_THREADS, SPT_MERGE_ITEMS };
enum { SPT_MERGE_SNAP = 64 };

typedef struct spt_merge_cut {
    int32_t row;
    int32_t entry;
} spt_merge_cut;

/* Row r's entries are items row_ptr[r] + r onwards, and its end is item row_ptr[r + 1] + r. */
SPT_INLINE spt_merge_cut spt_merge_cut_at(const int32_t *row_ptr, int32_t rows, int64_t item) {
    spt_merge_cut cut = {0, 0};
    item = spt_min(item, (int64_t)row_ptr[rows] + rows);
    for (int32_t beyond = rows; cut.row < beyond;) {
        const int32_t middle = cut.row + (beyond - cut.row) / 2;
        if ((int64_t)row_ptr[middle + 1] + middle < item) {
            cut.row = middle + 1;
        } else {
            beyond = middle;
        }
    }
    cut.entry = (int32_t)(item - cut.row);
    return cut;
}

typedef struct spt_merge_layout {
    spt_csr_layout csr;
    int32_t rows;
    int32_t tiles;
    int32_t stride;      /* items from cut to cut, before snapping */
    spt_merge_cut *cuts; /* tiles + 1 */
    void *parts;         /* of shared rows: two values for each tile */
    unsigned *arrivals;  /* one for each tile */
} spt_merge_layout;

extern const spt_kernel spt_csr_spmm_cpu;
extern const spt_kernel spt_csr_spmm_cuda;

/* For any kernel whose state starts with an spt_csr_layout. The first is an `analyse` that leaves
 * out the values. */
spt_status spt_csr_reserve_pattern(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_csr_analyse(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_csr_prepare(spt_instance *instance, const spt_matrix *matrix);

/* SpMV or SpMM on a CPU. */
spt_status spt_csr_run_halves(spt_instance *instance, const spt_operands *operands);

spt_status spt_csr_run_cuda(spt_instance *instance, const spt_operands *operands);
/* Works on an instance of SpMV's csr too. */
spt_status spt_merge_run_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
