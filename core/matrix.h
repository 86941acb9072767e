/* The CSR matrix that everything inside the project passes around. */
#ifndef SPT_CORE_MATRIX_H
#define SPT_CORE_MATRIX_H

#include "core/device.h"
#include "core/value.h"

SPT_BEGIN_C

/* Most rows, columns and entries. The gap to 2^31 lets kernels round a 32-bit position up to a
 * whole tile without overflow. */
#define SPT_MAX_SIZE (INT32_MAX - (1 << 20))

/* Indices count from 0 and are valid. A row's columns may be unsorted and may repeat. */
typedef struct spt_matrix {
    int32_t rows;
    int32_t cols;
    int32_t nnz;
    spt_value_type type;
    int32_t *row_ptr;
    int32_t *col_idx;
    void *values;
} spt_matrix;

/* The size of the three arrays. */
int64_t spt_matrix_bytes(const spt_matrix *matrix);

/* Allocates a host matrix with malloc, leaving the arrays' contents undefined. Fails, naming the
 * limit, past SPT_MAX_SIZE. */
spt_status spt_matrix_alloc(spt_matrix *matrix, int64_t rows, int64_t cols, int64_t nnz,
                            spt_value_type type);

/* Frees a host matrix and zeroes the struct. */
void spt_matrix_free(spt_matrix *matrix);

/* Copies a host matrix to a device, rounding or widening its values to `type`. Declines to drop
 * imaginary parts. */
spt_status spt_matrix_upload(spt_device *device, const spt_matrix *host, spt_value_type type,
                             spt_matrix *uploaded);

/* Frees an uploaded matrix and zeroes the struct. */
void spt_matrix_release(spt_device *device, spt_matrix *uploaded);

/* The matrix as the public API takes it, sharing its arrays. */
spt_csr spt_matrix_as_csr(const spt_matrix *matrix, spt_location location);

SPT_END_C

#endif
