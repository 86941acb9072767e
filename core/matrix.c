#include "core/matrix.h"

#include <stdlib.h>

/* Fewer values than this are not worth waking threads for. */
enum { PARALLEL_VALUES = 1 << 16 };

static int64_t index_bytes(int64_t count) { return count * (int64_t)sizeof(int32_t); }

int64_t spt_matrix_bytes(const spt_matrix *matrix) {
    return index_bytes((int64_t)matrix->rows + 1 + matrix->nnz) +
           matrix->nnz * spt_value_bytes(matrix->type);
}

/* malloc(0) may give NULL, which would read as a failure. */
static void *host_array(int64_t bytes) { return malloc((size_t)spt_max(bytes, 1)); }

spt_status spt_matrix_alloc(spt_matrix *matrix, int64_t rows, int64_t cols, int64_t nnz,
                            spt_value_type type) {
    *matrix = (spt_matrix){.type = type};
    SPT_CHECK(spt_min(rows, spt_min(cols, nnz)) >= 0 &&
                  spt_max(rows, spt_max(cols, nnz)) <= SPT_MAX_SIZE,
              SPT_ERROR_INVALID,
              "%lld x %lld with %lld entries is outside the limit of 0 to %d rows, columns and "
              "entries",
              (long long)rows, (long long)cols, (long long)nnz, SPT_MAX_SIZE);
    *matrix = (spt_matrix){.rows = (int32_t)rows,
                           .cols = (int32_t)cols,
                           .nnz = (int32_t)nnz,
                           .type = type,
                           .row_ptr = host_array(index_bytes(rows + 1)),
                           .col_idx = host_array(index_bytes(nnz)),
                           .values = host_array(nnz * spt_value_bytes(type))};
    if (matrix->row_ptr == NULL || matrix->col_idx == NULL || matrix->values == NULL) {
        spt_matrix_free(matrix);
        return SPT_FAIL(SPT_ERROR_MEMORY, "out of host memory for %lld rows and %lld entries",
                        (long long)rows, (long long)nnz);
    }
    return SPT_OK;
}

void spt_matrix_free(spt_matrix *matrix) {
    free(matrix->row_ptr);
    free(matrix->col_idx);
    free(matrix->values);
    *matrix = (spt_matrix){.type = matrix->type};
}

static spt_status upload_values(spt_device *device, const spt_matrix *host, spt_matrix *uploaded) {
    const spt_value_type type = uploaded->type;
    const int64_t bytes = host->nnz * spt_value_bytes(type);
    if (type == host->type) {
        return spt_device_clone(device, &uploaded->values, host->values, bytes);
    }
    void *values = host_array(bytes);
    SPT_CHECK(values != NULL, SPT_ERROR_MEMORY, "out of host memory for %d values", host->nnz);
#pragma omp parallel for schedule(static) if (host->nnz > PARALLEL_VALUES)
    for (int32_t e = 0; e < host->nnz; e++) {
        spt_value_set(type, values, e, spt_value_get(host->type, host->values, e));
    }
    const spt_status status = spt_device_clone(device, &uploaded->values, values, bytes);
    free(values);
    return status;
}

static spt_status upload_arrays(spt_device *device, const spt_matrix *host, spt_matrix *uploaded) {
    SPT_TRY(spt_device_clone(device, (void **)&uploaded->row_ptr, host->row_ptr,
                             index_bytes((int64_t)host->rows + 1)));
    SPT_TRY(spt_device_clone(device, (void **)&uploaded->col_idx, host->col_idx,
                             index_bytes(host->nnz)));
    SPT_TRY(upload_values(device, host, uploaded));
    return spt_device_sync(device);
}

spt_status spt_matrix_upload(spt_device *device, const spt_matrix *host, spt_value_type type,
                             spt_matrix *uploaded) {
    *uploaded =
        (spt_matrix){.rows = host->rows, .cols = host->cols, .nnz = host->nnz, .type = type};
    SPT_CHECK(spt_is_complex(type) || !spt_is_complex(host->type), SPT_ERROR_DECLINED,
              "the matrix is complex and %s is real; use c64 or c128", spt_value_type_name(type));
    const spt_status status = upload_arrays(device, host, uploaded);
    if (status != SPT_OK) {
        spt_matrix_release(device, uploaded);
    }
    return status;
}

void spt_matrix_release(spt_device *device, spt_matrix *uploaded) {
    spt_device_free(device, uploaded->row_ptr);
    spt_device_free(device, uploaded->col_idx);
    spt_device_free(device, uploaded->values);
    *uploaded = (spt_matrix){.type = uploaded->type};
}

spt_csr spt_matrix_as_csr(const spt_matrix *matrix, spt_location location) {
    return (spt_csr){.rows = matrix->rows,
                     .cols = matrix->cols,
                     .nnz = matrix->nnz,
                     .row_ptr = matrix->row_ptr,
                     .col_idx = matrix->col_idx,
                     .values = matrix->values,
                     .value_type = matrix->type,
                     .index_type = SPT_I32,
                     .location = location};
}
