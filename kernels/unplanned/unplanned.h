/* Products on a caller's own arrays, where any analysis would take longer than the product. Nothing
 * is known of the matrix, so each index is checked as it is read.
 *
 * A CSR's rows gather from B. Its transpose, and triplets, scatter into C. */
#ifndef SPT_KERNELS_UNPLANNED_UNPLANNED_H
#define SPT_KERNELS_UNPLANNED_UNPLANNED_H

#include "core/device.h"
#include "core/value.h"

SPT_BEGIN_C

typedef struct spt_unplanned_matrix {
    int32_t rows;
    int32_t cols;
    int32_t nnz;
    spt_value_type type;
    bool is_csr;
    const int32_t *row_indices; /* row_ptr, or each entry's row */
    const int32_t *col_idx;
    const void *values;
} spt_unplanned_matrix;

SPT_INLINE int32_t spt_row_index_count(const spt_unplanned_matrix *a) {
    return a->is_csr ? a->rows + 1 : a->nnz;
}

typedef struct spt_unplanned_copy {
    spt_unplanned_matrix from;
    bool has_wide_rows; /* its indices are really int64_t */
    bool has_wide_cols;
    int32_t *row_indices;
    int32_t *col_idx;
    void *values;
} spt_unplanned_copy;

/* C has elements. */
typedef struct spt_unplanned_product {
    spt_unplanned_matrix a;
    bool transposes;
    int32_t columns;
    int32_t b_rows;
    int32_t c_rows;
    int64_t b_ld;
    int64_t c_ld;
    const void *b;
    void *c;
} spt_unplanned_product;

SPT_INLINE bool spt_gathers(const spt_unplanned_product *p) {
    return p->a.is_csr && !p->transposes;
}

spt_status spt_unplanned_copy_cpu(spt_device *device, const spt_unplanned_copy *copy);
spt_status spt_unplanned_copy_cuda(spt_device *device, const spt_unplanned_copy *copy);
spt_status spt_unplanned_multiply_cpu(spt_device *device, const spt_unplanned_product *p);
spt_status spt_unplanned_multiply_cuda(spt_device *device, const spt_unplanned_product *p);

SPT_END_C

#endif
