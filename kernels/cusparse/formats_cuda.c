#include "kernels/cusparse/formats.h"

#include "kernels/common/values.h"

#define INDICES CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_BASE_ZERO

cudaDataType spt_cusparse_type(spt_value_type type) {
    switch (type) {
    case SPT_F32:
        return CUDA_R_32F;
    case SPT_F64:
        return CUDA_R_64F;
    case SPT_C64:
        return CUDA_C_32F;
    case SPT_C128:
        return CUDA_C_64F;
    case SPT_F16:
        return CUDA_R_16F;
    case SPT_BF16:
        return CUDA_R_16BF;
    }
    return (cudaDataType)-1;
}

spt_status spt_cusparse_begin(spt_instance *instance,
                              spt_status (*finish)(spt_instance *instance)) {
    spt_cusparse_state *s = instance->state;
    s->finish = finish;
    instance->borrows_pattern = false; /* it wants more alignment than a caller need give */
    return spt_cusparse_of(instance->device, &s->library);
}

/* Sorted rows cost one pass over the columns. The scratch arrays are gone before the format's. */
static spt_status refuse_repeats(spt_instance *instance, const spt_matrix *matrix) {
    spt_workspace memory = {.device = instance->device};
    spt_pattern pattern = spt_pattern_of(matrix);
    spt_status status = spt_pattern_index(&memory, &pattern);
    status = status == SPT_OK ? spt_pattern_sort(&memory, &pattern) : status;
    instance->memory.peak = spt_max(instance->memory.peak, instance->memory.bytes + memory.peak);
    spt_workspace_free(&memory);
    SPT_TRY(status);
    SPT_CHECK(!pattern.repeats, SPT_ERROR_DECLINED,
              "a row has a repeated column, for which cuSPARSE promises no right result; add the "
              "repeats up, or use another variant");
    return SPT_OK;
}

spt_status spt_cusparse_analyse_csr(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(refuse_repeats(instance, matrix));
    return spt_csr_analyse(instance, matrix);
}

spt_status spt_cusparse_analyse_coo(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(refuse_repeats(instance, matrix));
    return spt_coo_analyse(instance, matrix);
}

spt_status spt_cusparse_analyse_sell(spt_instance *instance, const spt_matrix *matrix) {
    spt_cusparse_state *s = instance->state;
    s->format.sell.layout.height = instance->variant.parameters[0];
    s->format.sell.layout.alignment = 1;
    SPT_TRY(spt_cusparse_require(s->library, s->library->CreateSlicedEll != NULL,
                                 "cusparseCreateSlicedEll"));
    SPT_TRY(refuse_repeats(instance, matrix));
    return spt_sellp_analyse(instance, matrix);
}

static spt_status describe_vector(spt_instance *instance, int64_t length,
                                  cusparseDnVecDescr_t *vector) {
    const spt_cusparse_state *s = instance->state;
    void *values = NULL;
    SPT_TRY(spt_take_bytes(&instance->memory, SPT_SCRATCH, (void *)&values,
                           length * spt_value_bytes(instance->types.vector)));
    return *vector != NULL ? SPT_CUSPARSE(s->library, DnVecSetValues, *vector, values)
                           : SPT_CUSPARSE(s->library, CreateDnVec, vector, length, values,
                                          spt_cusparse_type(instance->types.vector));
}

spt_status spt_cusparse_describe_vectors(spt_instance *instance) {
    spt_cusparse_state *s = instance->state;
    SPT_TRY(describe_vector(instance, instance->cols, &s->x));
    return describe_vector(instance, instance->rows, &s->y);
}

spt_status spt_cusparse_bind_vectors(spt_instance *instance, const spt_operands *operands) {
    spt_cusparse_state *s = instance->state;
    SPT_TRY(spt_cusparse_of(instance->device, &s->library));
    SPT_TRY(SPT_CUSPARSE(s->library, DnVecSetValues, s->x, (void *)operands->x));
    return SPT_CUSPARSE(s->library, DnVecSetValues, s->y, operands->y);
}

spt_status spt_cusparse_describe_dense(const spt_instance *instance, int64_t rows, void *values,
                                       cusparseDnMatDescr_t *dense) {
    const spt_cusparse_state *s = instance->state;
    const bool by_rows = spt_order_of(&instance->arguments) == SPT_ROW_MAJOR;
    const int64_t columns = spt_dense_cols_of(&instance->arguments);
    return SPT_CUSPARSE(s->library, CreateDnMat, dense, rows, columns, by_rows ? columns : rows,
                        values, spt_cusparse_type(instance->types.vector),
                        by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL);
}

bool spt_cusparse_is_packed(const spt_instance *instance, spt_strides strides, int64_t rows) {
    const spt_strides packed = spt_packed_strides(spt_order_of(&instance->arguments), rows,
                                                  spt_dense_cols_of(&instance->arguments));
    return strides.row == packed.row && strides.col == packed.col;
}

/* It refuses to conjugate real values. */
cusparseOperation_t spt_cusparse_operation(const spt_instance *instance) {
    const spt_transpose transpose = spt_transpose_of(&instance->arguments);
    return transpose == SPT_NO_TRANSPOSE ? CUSPARSE_OPERATION_NON_TRANSPOSE
           : transpose == SPT_CONJUGATE_TRANSPOSE && spt_is_complex(instance->types.storage)
               ? CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
               : CUSPARSE_OPERATION_TRANSPOSE;
}

static spt_status finish_conversion(spt_instance *instance) {
    const spt_cusparse_state *s = instance->state;
    instance->memory.limit = 0; /* the format fitted, and the rest is cuSPARSE's to size */
    return s->finish(instance);
}

spt_status spt_cusparse_describe_csr(spt_instance *instance, const spt_matrix *matrix,
                                     void *values) {
    spt_cusparse_state *s = instance->state;
    return SPT_CUSPARSE(s->library, CreateCsr, &s->a, matrix->rows, matrix->cols, matrix->nnz,
                        s->format.csr.row_ptr, s->format.csr.col_idx, values, INDICES,
                        spt_cusparse_type(matrix->type));
}

spt_status spt_cusparse_prepare_csr(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_csr_prepare(instance, matrix));
    SPT_TRY(spt_cusparse_describe_csr(instance, matrix, instance->values.array));
    return finish_conversion(instance);
}

spt_status spt_cusparse_prepare_coo(spt_instance *instance, const spt_matrix *matrix) {
    spt_cusparse_state *s = instance->state;
    const spt_coo_layout *coo = &s->format.coo.layout;
    SPT_TRY(spt_coo_prepare(instance, matrix));
    SPT_TRY(SPT_CUSPARSE(s->library, CreateCoo, &s->a, matrix->rows, matrix->cols, matrix->nnz,
                         coo->row_idx, coo->col_idx, instance->values.array, CUSPARSE_INDEX_32I,
                         CUSPARSE_INDEX_BASE_ZERO, spt_cusparse_type(matrix->type)));
    return finish_conversion(instance);
}

spt_status spt_cusparse_prepare_sell(spt_instance *instance, const spt_matrix *matrix) {
    spt_cusparse_state *s = instance->state;
    const spt_sellp_layout *a = &s->format.sell.layout;
    SPT_TRY(spt_sellp_prepare(instance, matrix));
    SPT_TRY(SPT_CUSPARSE(s->library, CreateSlicedEll, &s->a, matrix->rows, matrix->cols,
                         matrix->nnz, instance->values.slots, a->height, a->slice_ptr, a->col_idx,
                         instance->values.array, INDICES, spt_cusparse_type(matrix->type)));
    return finish_conversion(instance);
}

enum { BSR_BLOCKSIZE, BSR_BY_COLUMNS };

/* With more slots than this for each entry, BSR moves over twice the bytes of CSR. */
static const double max_bsr_fill = 4;

spt_status spt_cusparse_analyse_bsr(spt_instance *instance, const spt_matrix *matrix) {
    spt_bsr_state *bsr = instance->state;
    spt_workspace *memory = &instance->memory;
    const spt_pattern *blocks = &bsr->blocks.blocks;
    const int edge = instance->variant.parameters[BSR_BLOCKSIZE];
    double fill[SPT_LARGEST_EDGE + 1];
    SPT_CHECK(matrix->rows % edge == 0 && matrix->cols % edge == 0, SPT_ERROR_DECLINED,
              "%d x %d is not a whole number of %d x %d blocks", matrix->rows, matrix->cols, edge,
              edge);
    SPT_TRY(refuse_repeats(instance, matrix));
    SPT_TRY(spt_blocks_estimate(memory, matrix, &bsr->blocks, fill));
    SPT_CHECK(fill[edge] <= max_bsr_fill, SPT_ERROR_DECLINED,
              "%d x %d blocks need %.1f slots for each entry", edge, edge, fill[edge]);
    SPT_TRY(spt_blocks_find(memory, &bsr->blocks, edge));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, bsr->layout.row_ptr, blocks->rows + 1));
    SPT_TRY(SPT_RESERVE(memory, SPT_KEPT, bsr->layout.col_idx, blocks->nnz));
    return spt_reserve_values(instance, (int64_t)blocks->nnz * edge * edge,
                              spt_order_for(&bsr->blocks.entries));
}

spt_status spt_cusparse_prepare_bsr(spt_instance *instance, const spt_matrix *matrix) {
    spt_cusparse_state *s = instance->state;
    const spt_bsr_state *bsr = &s->format.bsr;
    const spt_pattern *blocks = &bsr->blocks.blocks;
    const int edge = bsr->blocks.edge;
    const bool by_columns = instance->variant.parameters[BSR_BY_COLUMNS] != 0;
    const spt_block_order order = {1, by_columns ? 1 : edge, by_columns ? edge : 1, NULL};
    SPT_TRY(SPT_COPY(instance->device, bsr->layout.row_ptr, blocks->row_ptr, blocks->rows + 1));
    SPT_TRY(SPT_COPY(instance->device, bsr->layout.col_idx, blocks->col_idx, blocks->nnz));
    SPT_TRY(spt_blocks_map(instance->device, &bsr->blocks, order, instance->values.slot_of));
    SPT_TRY(spt_prepare_values(instance, matrix));
    SPT_TRY(SPT_CUSPARSE(s->library, CreateBsr, &s->a, blocks->rows, blocks->cols, blocks->nnz,
                         edge, edge, bsr->layout.row_ptr, bsr->layout.col_idx,
                         instance->values.array, INDICES, spt_cusparse_type(matrix->type),
                         by_columns ? CUSPARSE_ORDER_COL : CUSPARSE_ORDER_ROW));
    return finish_conversion(instance);
}

void spt_cusparse_free(spt_instance *instance) {
    const spt_cusparse_state *s = instance->state;
    if (s->a != NULL) {
        (void)s->library->DestroySpMat(s->a);
    }
    if (s->x != NULL) {
        (void)s->library->DestroyDnVec(s->x);
    }
    if (s->y != NULL) {
        (void)s->library->DestroyDnVec(s->y);
    }
    if (s->b != NULL) {
        (void)s->library->DestroyDnMat(s->b);
    }
    if (s->c != NULL) {
        (void)s->library->DestroyDnMat(s->c);
    }
}
