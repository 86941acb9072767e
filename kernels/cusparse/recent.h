/* What cuSPARSE has gained since 12.0. It is declared here, so that a build against any header
 * can use whatever the loaded library has. tests/kernels/cusparse_recent.c holds these
 * declarations to the real headers. */
#ifndef SPT_KERNELS_CUSPARSE_RECENT_H
#define SPT_KERNELS_CUSPARSE_RECENT_H

#include <cusparse.h>

#define SPT_CUSPARSE_VERSION(major, minor, patch) ((major) * 10000 + (minor) * 100 + (patch))

/* The library's versions, which are not the toolkit's. */
#define SPT_SINCE_BSR_SPMM SPT_CUSPARSE_VERSION(12, 5, 1)
#define SPT_SINCE_BSR_SPMV SPT_CUSPARSE_VERSION(12, 6, 3)
#define SPT_SINCE_OP_BUFFER SPT_CUSPARSE_VERSION(12, 7, 3)
#define SPT_SINCE_OP_ALGORITHMS SPT_CUSPARSE_VERSION(12, 8, 0) /* and f32 */
#define SPT_SINCE_OP_UNKNOWN SPT_CUSPARSE_VERSION(12, 10, 0)

enum { SPT_SPMV_SELL_ALG1 = 5, SPT_SPMM_BSR_ALG1 = 14 };

typedef cusparseStatus_t spt_create_sell(cusparseSpMatDescr_t *a, int64_t rows, int64_t cols,
                                         int64_t nnz, int64_t slots, int64_t height,
                                         void *slice_ptr, void *col_idx, void *values,
                                         cusparseIndexType_t ptr_type, cusparseIndexType_t idx_type,
                                         cusparseIndexBase_t base, cudaDataType type);

typedef cusparseStatus_t spt_create_bsr(cusparseSpMatDescr_t *a, int64_t rows, int64_t cols,
                                        int64_t blocks, int64_t height, int64_t width,
                                        void *row_ptr, void *col_idx, void *values,
                                        cusparseIndexType_t ptr_type, cusparseIndexType_t idx_type,
                                        cusparseIndexBase_t base, cudaDataType type,
                                        cusparseOrder_t order);

/* cusparseSpMVOp, z = alpha A x + beta y. It is experimental, and the arguments of its first two
 * functions have changed twice under the same names: a buffer was added, and then an algorithm. */

enum { SPT_SPMV_OP_ALG1 = 1, SPT_SPMV_OP_ALG2 = 2 };

typedef struct cusparseSpMVOpDescr *spt_op_descr;
typedef struct cusparseSpMVOpPlan *spt_op_plan;

#define SPT_OP_PRODUCT                                                                             \
    cusparseOperation_t operation, cusparseConstSpMatDescr_t a, cusparseConstDnVecDescr_t x,       \
        cusparseDnVecDescr_t y, cusparseDnVecDescr_t z, cudaDataType type

typedef union spt_op_buffer_size {
    cusparseStatus_t (*plain)(cusparseHandle_t handle, SPT_OP_PRODUCT, size_t *bytes);
    cusparseStatus_t (*with_algorithm)(cusparseHandle_t handle, SPT_OP_PRODUCT, unsigned algorithm,
                                       size_t *bytes);
} spt_op_buffer_size;

typedef union spt_op_create_descr {
    cusparseStatus_t (*plain)(cusparseHandle_t handle, spt_op_descr *descr, SPT_OP_PRODUCT);
    cusparseStatus_t (*with_buffer)(cusparseHandle_t handle, spt_op_descr *descr, SPT_OP_PRODUCT,
                                    void *buffer);
    cusparseStatus_t (*with_algorithm)(cusparseHandle_t handle, spt_op_descr *descr, SPT_OP_PRODUCT,
                                       unsigned algorithm, void *buffer);
} spt_op_create_descr;

typedef cusparseStatus_t spt_op_destroy_descr(spt_op_descr descr);
typedef cusparseStatus_t spt_op_create_plan(cusparseHandle_t handle, spt_op_descr descr,
                                            spt_op_plan *plan, const void *epilogue, size_t bytes);
typedef cusparseStatus_t spt_op_destroy_plan(spt_op_plan plan);
typedef cusparseStatus_t spt_op_run(cusparseHandle_t handle, spt_op_plan plan, const void *alpha,
                                    const void *beta, cusparseConstDnVecDescr_t x,
                                    cusparseConstDnVecDescr_t y, cusparseDnVecDescr_t z);

/* F(type, name) for each function that a library may lack. */
#define SPT_CUSPARSE_RECENT_FUNCTIONS(F)                                                           \
    F(spt_create_sell *, CreateSlicedEll)                                                          \
    F(spt_create_bsr *, CreateBsr)                                                                 \
    F(__typeof__(cusparseSpMV) *, SpMV_preprocess)                                                 \
    F(__typeof__(cusparseSpMatSetValues) *, SpMatSetValues)                                        \
    F(__typeof__(cusparseSDDMM_bufferSize) *, SDDMM_bufferSize)                                    \
    F(__typeof__(cusparseSDDMM_preprocess) *, SDDMM_preprocess)                                    \
    F(__typeof__(cusparseSDDMM) *, SDDMM)                                                          \
    F(__typeof__(cusparseSpMatSetAttribute) *, SpMatSetAttribute)                                  \
    F(__typeof__(cusparseSpSV_createDescr) *, SpSV_createDescr)                                    \
    F(__typeof__(cusparseSpSV_destroyDescr) *, SpSV_destroyDescr)                                  \
    F(__typeof__(cusparseSpSV_bufferSize) *, SpSV_bufferSize)                                      \
    F(__typeof__(cusparseSpSV_analysis) *, SpSV_analysis)                                          \
    F(__typeof__(cusparseSpSV_solve) *, SpSV_solve)                                                \
    F(spt_op_buffer_size, SpMVOp_bufferSize)                                                       \
    F(spt_op_create_descr, SpMVOp_createDescr)                                                     \
    F(spt_op_destroy_descr *, SpMVOp_destroyDescr)                                                 \
    F(spt_op_create_plan *, SpMVOp_createPlan)                                                     \
    F(spt_op_destroy_plan *, SpMVOp_destroyPlan)                                                   \
    F(spt_op_run *, SpMVOp)

#endif
