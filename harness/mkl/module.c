#include "harness/mkl/module.h"

#include <mkl_rci.h>
#include <mkl_service.h>
#include <mkl_spblas.h>
#include <stdio.h>

/* So many that the inspector holds nothing back. */
enum { EXPECTED_CALLS = 100000000 };

static const struct matrix_descr general = {.type = SPARSE_MATRIX_TYPE_GENERAL};

static void start(int threads, spt_isa isa, char *version, int version_bytes) {
    if (isa != SPT_ISA_AVX512) {
        (void)mkl_enable_instructions(isa == SPT_ISA_AVX2 ? MKL_ENABLE_AVX2 : MKL_ENABLE_SSE4_2);
    }
    mkl_set_num_threads(threads);
    mkl_set_dynamic(0); /* or it would leave out a core's second thread, which ours use */
    MKLVersion found;
    mkl_get_version(&found);
    (void)snprintf(version, (size_t)version_bytes, "MKL %d.%d", found.MajorVersion,
                   found.UpdateVersion);
}

#define CREATE_CSR(letter)                                                                         \
    mkl_sparse_##letter##_create_csr(made, SPARSE_INDEX_BASE_ZERO, a->rows, a->cols, a->row_ptr,   \
                                     a->row_ptr + 1, a->col_idx, a->values)

static sparse_status_t create_csr(sparse_matrix_t *made, const spt_matrix *a) {
    switch (a->type) {
    case SPT_F32:
        return CREATE_CSR(s);
    case SPT_F64:
        return CREATE_CSR(d);
    case SPT_C64:
        return CREATE_CSR(c);
    case SPT_C128:
        return CREATE_CSR(z);
    case SPT_F16:
    case SPT_BF16:
        break;
    }
    return SPARSE_STATUS_NOT_SUPPORTED;
}

static sparse_layout_t layout_of(spt_mkl_dense dense) {
    return dense.order == SPT_ROW_MAJOR ? SPARSE_LAYOUT_ROW_MAJOR : SPARSE_LAYOUT_COLUMN_MAJOR;
}

static int create(void **handle, const spt_matrix *matrix, int edge, const spt_mkl_dense *hint) {
    sparse_matrix_t made = NULL;
    sparse_status_t status = create_csr(&made, matrix);
    if (status == SPARSE_STATUS_SUCCESS && edge > 1) {
        sparse_matrix_t csr = made;
        made = NULL;
        status = mkl_sparse_convert_bsr(csr, edge, SPARSE_LAYOUT_ROW_MAJOR,
                                        SPARSE_OPERATION_NON_TRANSPOSE, &made);
        (void)mkl_sparse_destroy(csr);
    }
    if (status == SPARSE_STATUS_SUCCESS && hint != NULL) {
        status = hint->columns == 0
                     ? mkl_sparse_set_mv_hint(made, SPARSE_OPERATION_NON_TRANSPOSE, general,
                                              EXPECTED_CALLS)
                     : mkl_sparse_set_mm_hint(made, SPARSE_OPERATION_NON_TRANSPOSE, general,
                                              layout_of(*hint), hint->columns, EXPECTED_CALLS);
    }
    if (status == SPARSE_STATUS_SUCCESS && hint != NULL) {
        status = mkl_sparse_optimize(made);
    }
    *handle = made;
    return (int)status;
}

#define MULTIPLY(letter, scalar)                                                                   \
    (dense.columns == 0                                                                            \
         ? mkl_sparse_##letter##_mv(SPARSE_OPERATION_NON_TRANSPOSE, *(const scalar *)alpha,        \
                                    handle, general, x, *(const scalar *)beta, y)                  \
         : mkl_sparse_##letter##_mm(SPARSE_OPERATION_NON_TRANSPOSE, *(const scalar *)alpha,        \
                                    handle, general, layout_of(dense), x, dense.columns,           \
                                    dense.x_ld, *(const scalar *)beta, y, dense.y_ld))

static int multiply(void *handle, spt_value_type type, spt_mkl_dense dense, const void *alpha,
                    const void *x, const void *beta, void *y) {
    switch (type) {
    case SPT_F32:
        return (int)MULTIPLY(s, float);
    case SPT_F64:
        return (int)MULTIPLY(d, double);
    case SPT_C64:
        return (int)MULTIPLY(c, MKL_Complex8);
    case SPT_C128:
        return (int)MULTIPLY(z, MKL_Complex16);
    case SPT_F16:
    case SPT_BF16:
        break;
    }
    return SPARSE_STATUS_NOT_SUPPORTED;
}

static struct matrix_descr describe(spt_mkl_triangle triangle) {
    return (struct matrix_descr){
        .type = SPARSE_MATRIX_TYPE_TRIANGULAR,
        .mode = triangle.is_upper ? SPARSE_FILL_MODE_UPPER : SPARSE_FILL_MODE_LOWER,
        .diag = triangle.is_unit ? SPARSE_DIAG_UNIT : SPARSE_DIAG_NON_UNIT};
}

static int create_triangle(void **handle, const spt_matrix *matrix, spt_mkl_triangle triangle,
                           bool optimize) {
    sparse_matrix_t made = NULL;
    sparse_status_t status = create_csr(&made, matrix);
    if (status == SPARSE_STATUS_SUCCESS && optimize) {
        status = mkl_sparse_set_sv_hint(made, SPARSE_OPERATION_NON_TRANSPOSE, describe(triangle),
                                        EXPECTED_CALLS);
    }
    if (status == SPARSE_STATUS_SUCCESS && optimize) {
        status = mkl_sparse_optimize(made);
    }
    *handle = made;
    return (int)status;
}

#define SOLVE(letter, scalar)                                                                      \
    mkl_sparse_##letter##_trsv(SPARSE_OPERATION_NON_TRANSPOSE, *(const scalar *)alpha, handle,     \
                               describe(triangle), b, x)

static int solve(void *handle, spt_value_type type, spt_mkl_triangle triangle, const void *alpha,
                 const void *b, void *x) {
    switch (type) {
    case SPT_F32:
        return (int)SOLVE(s, float);
    case SPT_F64:
        return (int)SOLVE(d, double);
    case SPT_C64:
        return (int)SOLVE(c, MKL_Complex8);
    case SPT_C128:
        return (int)SOLVE(z, MKL_Complex16);
    case SPT_F16:
    case SPT_BF16:
        break;
    }
    return SPARSE_STATUS_NOT_SUPPORTED;
}

static int ilu0(int32_t rows, const int32_t *row_ptr, const int32_t *col_idx, const double *values,
                double *factors) {
    /* Zeros ask it to print nothing, and to stop at a zero pivot. */
    static const MKL_INT ipar[128];
    static const double dpar[128];
    MKL_INT status = 0;
    dcsrilu0(&rows, values, row_ptr, col_idx, factors, ipar, dpar, &status);
    return status;
}

static int sp2m(void *a, void *b, sparse_request_t request, void **c) {
    return (int)mkl_sparse_sp2m(SPARSE_OPERATION_NON_TRANSPOSE, general, a,
                                SPARSE_OPERATION_NON_TRANSPOSE, general, b, request,
                                (sparse_matrix_t *)c);
}

static int multiply_sparse(void *a, void *b, spt_mkl_stage stage, void **c) {
    if (stage != SPT_MKL_PATTERN) {
        return sp2m(
            a, b, stage == SPT_MKL_WHOLE ? SPARSE_STAGE_FULL_MULT : SPARSE_STAGE_FINALIZE_MULT, c);
    }
    const int status = sp2m(a, b, SPARSE_STAGE_NNZ_COUNT, c);
    return status == 0 ? sp2m(a, b, SPARSE_STAGE_FINALIZE_MULT_NO_VAL, c) : status;
}

#define EXPORT_CSR(letter)                                                                         \
    mkl_sparse_##letter##_export_csr(handle, &base, &c->rows, &c->cols, &c->row_ptr, &row_ends,    \
                                     &c->col_idx, (void *)&c->values)

static sparse_status_t export_csr(void *handle, spt_matrix *c) {
    sparse_index_base_t base = SPARSE_INDEX_BASE_ZERO;
    MKL_INT *row_ends = NULL; /* a product's are row_ptr + 1 */
    switch (c->type) {
    case SPT_F32:
        return EXPORT_CSR(s);
    case SPT_F64:
        return EXPORT_CSR(d);
    case SPT_C64:
        return EXPORT_CSR(c);
    case SPT_C128:
        return EXPORT_CSR(z);
    case SPT_F16:
    case SPT_BF16:
        break;
    }
    return SPARSE_STATUS_NOT_SUPPORTED;
}

static int sort_and_read(void *handle, spt_matrix *matrix) {
    sparse_status_t status = mkl_sparse_order(handle);
    status = status == SPARSE_STATUS_SUCCESS ? export_csr(handle, matrix) : status;
    matrix->nnz = status == SPARSE_STATUS_SUCCESS ? matrix->row_ptr[matrix->rows] : 0;
    return (int)status;
}

static int destroy(void *handle) { return (int)mkl_sparse_destroy(handle); }

__attribute__((visibility("default"))) const spt_mkl_module spt_mkl_module_4 = {
    start, create, multiply, create_triangle, solve, ilu0, multiply_sparse, sort_and_read, destroy};
