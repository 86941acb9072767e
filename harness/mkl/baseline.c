#include "harness/mkl/baseline.h"

#include <string.h>

#include "harness/mkl/spgemm.h"
#include "harness/mkl/triangular.h"
#include "kernels/bcsr/blocks.h"
#include "kernels/common/values.h"
#include "kernels/csr/csr.h"

enum { OPTIMIZE };

typedef struct mkl_state {
    spt_csr_layout csr;
    const spt_mkl_module *mkl;
    int edge;
    spt_mkl_dense dense;
    void *handle;
} mkl_state;

static spt_status analyse_csr(spt_instance *instance, const spt_matrix *matrix) {
    mkl_state *s = instance->state;
    SPT_TRY(spt_mkl_load(instance->device, &s->mkl));
    s->edge = 1;
    if (instance->variant.kernel->op == SPT_SPMM) {
        const int64_t columns = spt_dense_cols_of(&instance->arguments);
        SPT_CHECK(columns <= INT32_MAX, SPT_ERROR_DECLINED, "MKL counts columns in 32 bits");
        s->dense = (spt_mkl_dense){.columns = (int32_t)columns,
                                   .order = spt_order_of(&instance->arguments)};
    }
    return spt_csr_analyse(instance, matrix);
}

static spt_status analyse_bsr(spt_instance *instance, const spt_matrix *matrix) {
    mkl_state *s = instance->state;
    spt_blocks blocks;
    double fill[SPT_LARGEST_EDGE + 1];
    SPT_TRY(analyse_csr(instance, matrix));
    SPT_TRY(spt_blocks_estimate(&instance->memory, matrix, &blocks, fill));
    SPT_TRY(spt_blocks_choose_edge(fill, matrix->type, &s->edge));
    SPT_CHECK(matrix->rows % s->edge == 0 && matrix->cols % s->edge == 0, SPT_ERROR_DECLINED,
              "the shape is no whole number of %d x %d blocks", s->edge, s->edge);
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
static spt_status update_values(spt_instance *instance, const void *values) {
    mkl_state *s = instance->state;
    destroy(instance);
    SPT_TRY(spt_update_values(instance, values));
    const spt_matrix matrix = {instance->rows,          instance->cols, instance->nnz,
                               instance->types.storage, s->csr.row_ptr, s->csr.col_idx,
                               instance->values.array};
    const int status =
        s->mkl->create(&s->handle, &matrix, s->edge,
                       instance->variant.parameters[OPTIMIZE] != 0 ? &s->dense : NULL);
    SPT_CHECK(status == 0, SPT_ERROR_DECLINED, "MKL refused the matrix, with status %d", status);
    return SPT_OK;
}

/* The harness gives it only the dense matrices that it was made for. */
static spt_status run(spt_instance *instance, const spt_operands *operands) {
    const mkl_state *s = instance->state;
    const spt_dense_shape *shape = &operands->dense;
    spt_mkl_dense dense = s->dense;
    dense.x_ld = (int32_t)(dense.order == SPT_ROW_MAJOR ? shape->x.row : shape->x.col);
    dense.y_ld = (int32_t)(dense.order == SPT_ROW_MAJOR ? shape->y.row : shape->y.col);
    const int status = s->mkl->multiply(s->handle, instance->types.vector, dense, operands->alpha,
                                        operands->x, operands->beta, operands->y);
    SPT_CHECK(status == 0, SPT_ERROR_DEVICE, "MKL's product failed, with status %d", status);
    return SPT_OK;
}

#define MKL_KERNEL                                                                                 \
    .device = SPT_CPU, .caveat = "MKL is no part of the library",                                  \
    .axes = {SPT_AXIS("optimize", 1, 0, 1)}, .sweep = SPT_SWEEP("", "optimize=0"),                 \
    .state_bytes = sizeof(mkl_state), .prepare = spt_csr_prepare, .update_values = update_values,  \
    .run = SPT_PRODUCT_RUN(run), .free = destroy

#define MKL_CSR                                                                                    \
    MKL_KERNEL, .name = "mkl_csr", .format = "csr",                                                \
        .summary = "MKL from CSR, with the call hint and mkl_sparse_optimize unless optimize=0",   \
        .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_VENDOR_DEFAULT | SPT_KERNEL_TIMED_ONLY,            \
        .analyse = analyse_csr

#define MKL_BSR                                                                                    \
    MKL_KERNEL, .name = "mkl_bsr", .format = "bcsr",                                               \
        .summary = "MKL's BSR, with the block edge that bcsr finds",                               \
        .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_FILLS | SPT_KERNEL_TIMED_ONLY,                     \
        .analyse = analyse_bsr

static const spt_kernel mkl_csr = {MKL_CSR, .op = SPT_SPMV};
static const spt_kernel mkl_bsr = {MKL_BSR, .op = SPT_SPMV};
static const spt_kernel mkl_csr_spmm = {MKL_CSR, .op = SPT_SPMM};
static const spt_kernel mkl_bsr_spmm = {MKL_BSR, .op = SPT_SPMM};

static const spt_kernel *const kernels[] = {&mkl_csr,      &mkl_bsr,      &mkl_csr_spmm,
                                            &mkl_bsr_spmm, &spt_mkl_trsv, &spt_mkl_ilu0,
                                            &spt_mkl_sp2m, NULL};

bool spt_mkl_has_kernel(const char *name) {
    const spt_kernel *const *kernel = kernels;
    while (*kernel != NULL && strcmp(name, (*kernel)->name) != 0) {
        kernel++;
    }
    return *kernel != NULL;
}

const spt_kernel *const *spt_mkl_kernels(void) {
    return spt_mkl_is_found() ? kernels : &kernels[SPT_COUNT(kernels) - 1];
}
