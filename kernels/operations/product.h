/* The products: SpMV, y = alpha op(A) x + beta y, and SpMM, the same on dense matrices. */
#ifndef SPT_KERNELS_OPERATIONS_PRODUCT_H
#define SPT_KERNELS_OPERATIONS_PRODUCT_H

#include "kernels/kernel.h"

SPT_BEGIN_C

extern const spt_operation spt_spmv_operations[1];
extern const spt_operation spt_spmm_operations[1];
#define SPT_SPMV (&spt_spmv_operations[0])
#define SPT_SPMM (&spt_spmm_operations[0])

/* The arguments. SpMV has only the last. An SpMM instance is made for one dense matrix, but
 * multiplies by any other too. */
enum { SPT_DENSE_COLS_ARGUMENT, SPT_ORDER_ARGUMENT, SPT_TRANSPOSE_ARGUMENT };

extern const char *const spt_transpose_words[];
extern const char *const spt_order_words[];

/* For the descriptor of an operation on dense matrices. */
#define SPT_DENSE_ARGUMENTS                                                                        \
    .arguments[SPT_DENSE_COLS_ARGUMENT] = {"dense_cols", NULL, false},                             \
    .arguments[SPT_ORDER_ARGUMENT] = {"order", spt_order_words, true}

SPT_INLINE spt_arguments spt_product_arguments(int64_t dense_cols, spt_order order,
                                               spt_transpose transpose) {
    const spt_arguments arguments = {{dense_cols, order, transpose}};
    return arguments;
}
SPT_INLINE int64_t spt_dense_cols_of(const spt_arguments *arguments) {
    return arguments->values[SPT_DENSE_COLS_ARGUMENT];
}
SPT_INLINE spt_order spt_order_of(const spt_arguments *arguments) {
    return (spt_order)arguments->values[SPT_ORDER_ARGUMENT];
}
SPT_INLINE spt_transpose spt_transpose_of(const spt_arguments *arguments) {
    return (spt_transpose)arguments->values[SPT_TRANSPOSE_ARGUMENT];
}

/* What SpMM adds to the features. */
enum { SPT_DENSE_COLS_FEATURE, SPT_BY_COLUMNS_FEATURE };

SPT_INLINE bool spt_is_by_columns(const spt_features *features) {
    return features->of_operation[SPT_BY_COLUMNS_FEATURE] != 0;
}

/* Element (i, j) of a dense matrix is at i * row + j * col. One of the two is 1. */
typedef struct spt_strides {
    int64_t row;
    int64_t col;
} spt_strides;

/* Of a dense matrix without gaps. */
SPT_INLINE spt_strides spt_packed_strides(spt_order order, int64_t rows, int64_t columns) {
    const spt_strides by_rows = {columns, 1};
    const spt_strides by_columns = {1, spt_max(rows, 1)};
    return order == SPT_ROW_MAJOR ? by_rows : by_columns;
}

/* The shape of x and y. Transposing x is exchanging its strides. */
typedef struct spt_dense_shape {
    int64_t columns; /* at least 1 */
    spt_strides x;
    spt_strides y;
    bool conjugates_x;
} spt_dense_shape;

#define SPT_VECTOR_SHAPE {1, {1, 1}, {1, 1}, false}

SPT_INLINE bool spt_is_vector_shape(const spt_dense_shape *shape) {
    return shape->columns == 1 && shape->x.row == 1 && shape->y.row == 1 && !shape->conjugates_x;
}

/* Several columns, row-major on both sides. */
SPT_INLINE bool spt_is_by_rows(const spt_dense_shape *shape) {
    return shape->columns > 1 && shape->x.col == 1 && shape->y.col == 1 && !shape->conjugates_x;
}

/* Of one product. x and y are on the device, and the scalars where the problem says. */
typedef struct spt_operands {
    const void *alpha;
    const void *x;
    const void *beta;
    void *y;
    spt_dense_shape dense; /* SpMV's kernels take only SPT_VECTOR_SHAPE */
} spt_operands;

/* A product kernel's `run`. It allocates nothing and never waits. The scalars are on the host, and
 * alpha is not zero; but SpMM has no room for a pass of its own, so its kernels honour
 * instance->device_scalars. So do ours for SpMV in a half type, where that pass would round again.
 */
typedef spt_status spt_product_function(spt_instance *instance, const spt_operands *operands);
#define SPT_PRODUCT_RUN(function) SPT_RUN_AS(spt_product_function, function)

/* Ordered on the device's stream. An SpMV instance takes its scalars on the host. */
spt_status spt_product_run(spt_instance *instance, const spt_operands *operands);

/* How the op_state of either product starts. */
typedef struct spt_product_state {
    bool backwards; /* changes with every product; a kernel may take its rows in that order */
} spt_product_state;

SPT_INLINE spt_product_state *spt_product_state_of(const spt_instance *instance) {
    return (spt_product_state *)instance->op_state;
}

/* An SpMV instance's op_state. */
typedef struct spt_spmv_state {
    spt_product_state product;
    const spt_kernel *spmm; /* NULL, or one whose defaults run on the same state and values */
    void *epilogue; /* in a fused product: a CPU's spt_row_epilogue, or an spt_gpu_epilogue */
} spt_spmv_state;

/* An SpMM instance's: how a GPU's kernel takes the dense matrices. See kernels/common/dense.h. */
typedef struct spt_spmm_state {
    spt_product_state product;
    int vectors;
    void *packed;
    int32_t packed_columns;
    int32_t sum_columns;
} spt_spmm_state;

SPT_INLINE spt_spmm_state *spt_spmm_state_of(const spt_instance *instance) {
    return (spt_spmm_state *)instance->op_state;
}

/* For `analyse`: sets spt_spmv_state.spmm, unless the instance is for SpMM itself. */
void spt_share_with_spmm(spt_instance *instance, const spt_kernel *spmm);

SPT_END_C

#endif
