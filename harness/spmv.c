/* y = A x */
#include <math.h>

#include "harness/operation.h"

static int64_t x_count(const spt_matrix *matrix) { return matrix->cols; }
static int64_t y_count(const spt_matrix *matrix) { return matrix->rows; }

static spt_counts counts(const spt_matrix *matrix, spt_value_type type) {
    const int64_t nnz = matrix->nnz;
    const int64_t floor_bytes = (nnz + matrix->cols + matrix->rows) * spt_value_bytes(type);
    const int64_t index_bytes = (nnz + matrix->rows + 1) * (int64_t)sizeof(int32_t);
    return (spt_counts){.flops = (spt_is_complex(type) ? 8 : 2) * nnz,
                        .moved_bytes = floor_bytes + index_bytes,
                        .floor_bytes = floor_bytes};
}

/* Entry e as the device has it. */
static spt_number rounded_entry(const spt_matrix *matrix, spt_value_type type, int32_t e) {
    const spt_number a = spt_value_get(matrix->type, matrix->values, e);
    return spt_is_single(type) ? (spt_number){(float)a.re, (float)a.im} : a;
}

static spt_sum row_sum(const spt_matrix *matrix, spt_value_type type, const void *x, int32_t row) {
    const bool pair = spt_is_complex(type);
    const int32_t first = matrix->row_ptr[row];
    const int32_t last = matrix->row_ptr[row + 1];
    spt_sum sum = {.terms = (int64_t)(last - first) * (pair ? 2 : 1)};
    for (int32_t e = first; e < last; e++) {
        const spt_number a = rounded_entry(matrix, type, e);
        const spt_number b = spt_value_get(type, x, matrix->col_idx[e]);
        if (pair) {
            sum.re += (long double)a.re * b.re - (long double)a.im * b.im;
            sum.im += (long double)a.re * b.im + (long double)a.im * b.re;
            sum.magnitude += (fabsl(a.re) + fabsl(a.im)) * fmax(fabs(b.re), fabs(b.im));
        } else {
            sum.re += (long double)a.re * b.re;
            sum.magnitude += fabsl((long double)a.re * b.re);
        }
    }
    return sum;
}

static void expect(const spt_matrix *matrix, spt_value_type type, const void *x,
                   spt_expected *expected) {
#pragma omp parallel for schedule(dynamic, 256) if (matrix->nnz > 65536)
    for (int32_t row = 0; row < matrix->rows; row++) {
        const spt_sum sum = row_sum(matrix, type, x, row);
        expected[row] = spt_expect_sum(&sum, type);
    }
}

const spt_operation spt_spmv_operation = {.op = SPT_OP_SPMV,
                                          .arguments = "",
                                          .output = "y",
                                          .input_count = x_count,
                                          .output_count = y_count,
                                          .counts = counts,
                                          .expect = expect};
