#include "harness/mkl/triangular.h"

#include "harness/mkl/loader.h"
#include "kernels/common/values.h"
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"

enum { OPTIMIZE };

typedef struct mkl_state {
    const spt_mkl_module *mkl;
    spt_matrix matrix; /* as MKL gets it */
    spt_mkl_triangle triangle;
    int32_t *entry_of; /* for each of the triangle's entries */
    void *handle;
} mkl_state;

static spt_status reserve_pattern(spt_instance *instance, const spt_matrix *matrix, int32_t nnz) {
    mkl_state *s = instance->state;
    SPT_TRY(spt_mkl_load(instance->device, &s->mkl));
    s->matrix = (spt_matrix){matrix->rows, matrix->cols, nnz, matrix->type, NULL, NULL, NULL};
    SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, s->matrix.row_ptr, matrix->rows + 1));
    return SPT_RESERVE(&instance->memory, SPT_KEPT, s->matrix.col_idx, nnz);
}

static bool is_read(spt_mkl_triangle triangle, int32_t row, int32_t col) {
    return col == row ? !triangle.is_unit : spt_is_strictly_in(triangle.is_upper, row, col);
}

static spt_status analyse_triangle(spt_instance *instance, const spt_matrix *matrix) {
    mkl_state *s = instance->state;
    int32_t nnz = 0;
    s->triangle =
        (spt_mkl_triangle){spt_is_upper(&instance->arguments), spt_is_unit(&instance->arguments)};
    for (int32_t row = 0; row < matrix->rows; row++) {
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            nnz += is_read(s->triangle, row, matrix->col_idx[e]);
        }
    }
    SPT_CHECK(nnz > 0, SPT_ERROR_DECLINED, "the triangle has no entries to give MKL");
    SPT_TRY(reserve_pattern(instance, matrix, nnz));
    SPT_TRY(SPT_RESERVE(&instance->memory, spt_for_updates(instance), s->entry_of, nnz));
    return spt_reserve_bytes(&instance->memory, SPT_KEPT, &s->matrix.values,
                             nnz * spt_value_bytes(matrix->type));
}

static spt_status prepare_triangle(spt_instance *instance, const spt_matrix *matrix) {
    const mkl_state *s = instance->state;
    int32_t slot = s->matrix.row_ptr[0] = 0;
    for (int32_t row = 0; row < matrix->rows; row++) {
        for (int32_t e = matrix->row_ptr[row]; e < matrix->row_ptr[row + 1]; e++) {
            if (is_read(s->triangle, row, matrix->col_idx[e])) {
                s->matrix.col_idx[slot] = matrix->col_idx[e];
                s->entry_of[slot++] = e;
            }
        }
        s->matrix.row_ptr[row + 1] = slot;
    }
    return SPT_OK;
}

static void destroy(spt_instance *instance) {
    mkl_state *s = instance->state;
    if (s->handle != NULL) {
        (void)s->mkl->destroy(s->handle);
        s->handle = NULL;
    }
}

/* The inspector copies the values, so new ones need a new handle. */
static spt_status update_triangle(spt_instance *instance, const void *values) {
    mkl_state *s = instance->state;
    destroy(instance);
    for (int32_t slot = 0; slot < s->matrix.nnz; slot++) {
        spt_value_copy(s->matrix.type, s->matrix.values, slot, values, s->entry_of[slot]);
    }
    const int status = s->mkl->create_triangle(&s->handle, &s->matrix, s->triangle,
                                               instance->variant.parameters[OPTIMIZE] != 0);
    SPT_CHECK(status == 0, SPT_ERROR_DECLINED, "MKL refused the matrix, with status %d", status);
    return SPT_OK;
}

static spt_status solve(spt_instance *instance, const spt_operands *operands) {
    const mkl_state *s = instance->state;
    const int status = s->mkl->solve(s->handle, s->matrix.type, s->triangle, operands->alpha,
                                     operands->x, operands->y);
    SPT_CHECK(status == 0, SPT_ERROR_DEVICE, "MKL's solve failed, with status %d", status);
    return SPT_OK;
}

static spt_status analyse_ilu0(spt_instance *instance, const spt_matrix *matrix) {
    SPT_CHECK(matrix->type == SPT_F64, SPT_ERROR_DECLINED, "MKL has ILU(0) only in f64");
    return reserve_pattern(instance, matrix, matrix->nnz);
}

static spt_status count_from_one(spt_instance *instance, const spt_matrix *matrix) {
    const mkl_state *s = instance->state;
    for (int32_t row = 0; row <= matrix->rows; row++) {
        s->matrix.row_ptr[row] = matrix->row_ptr[row] + 1;
    }
    for (int32_t e = 0; e < matrix->nnz; e++) {
        s->matrix.col_idx[e] = matrix->col_idx[e] + 1;
    }
    return SPT_OK;
}

/* MKL does not say which row broke down, so that is an error here. */
static spt_status factorise(spt_instance *instance, const spt_factor_operands *operands) {
    const mkl_state *s = instance->state;
    SPT_CHECK(operands->factors != operands->values, SPT_ERROR_INVALID,
              "MKL cannot factorise in place");
    const int status = s->mkl->ilu0(s->matrix.rows, s->matrix.row_ptr, s->matrix.col_idx,
                                    operands->values, operands->factors);
    SPT_CHECK(status == 0, SPT_ERROR_DEVICE, "MKL's ILU(0) failed, with status %d", status);
    *operands->broken_row = -1;
    return SPT_OK;
}

#define MKL_KERNEL                                                                                 \
    .format = "csr", .device = SPT_CPU, .caveat = "MKL is no part of the library",                 \
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_VENDOR_DEFAULT | SPT_KERNEL_TIMED_ONLY,                \
    .state_bytes = sizeof(mkl_state)

const spt_kernel spt_mkl_trsv = {
    MKL_KERNEL,
    .name = "mkl_trsv",
    .summary = "MKL on the triangle alone, with the hint and mkl_sparse_optimize unless optimize=0",
    .op = SPT_SPTRSV,
    .axes = {SPT_AXIS("optimize", 1, 0, 1)},
    .sweep = SPT_SWEEP("", "optimize=0"),
    .analyse = analyse_triangle,
    .prepare = prepare_triangle,
    .update_values = update_triangle,
    .run = SPT_PRODUCT_RUN(solve),
    .free = destroy,
};

const spt_kernel spt_mkl_ilu0 = {
    MKL_KERNEL,
    .name = "mkl_ilu0",
    .summary = "MKL's dcsrilu0, which is only for f64",
    .op = SPT_ILU0,
    .analyse = analyse_ilu0,
    .prepare = count_from_one,
    .run = SPT_FACTOR_RUN(factorise),
};
