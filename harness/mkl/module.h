/* What the program asks of the module that holds MKL. The program itself never links MKL, so the
 * same one runs with the module and without. */
#ifndef SPT_HARNESS_MKL_MODULE_H
#define SPT_HARNESS_MKL_MODULE_H

#include "core/matrix.h"

/* The number changes with the types below. */
#define SPT_MKL_SYMBOL "spt_mkl_module_4"

typedef struct spt_mkl_triangle {
    bool is_upper;
    bool is_unit;
} spt_mkl_triangle;

/* The dense matrices of a product, which have one order. No columns stands for vectors. */
typedef struct spt_mkl_dense {
    int32_t columns;
    spt_order order;
    int32_t x_ld;
    int32_t y_ld;
} spt_mkl_dense;

/* The values need the pattern first, and may be computed again. */
typedef enum spt_mkl_stage { SPT_MKL_PATTERN, SPT_MKL_VALUES, SPT_MKL_WHOLE } spt_mkl_stage;

/* Each gives MKL's status, which is 0 for success. */
typedef struct spt_mkl_module {
    /* Comes first. MKL then keeps to these threads, and on Intel's processors to `isa`. */
    void (*start)(int threads, spt_isa isa, char *version, int version_bytes);
    /* CSR on the matrix's own arrays if `edge` is 1, else BSR. Without a hint, the inspector does
     * not run. */
    int (*create)(void **handle, const spt_matrix *matrix, int edge, const spt_mkl_dense *hint);
    int (*multiply)(void *handle, spt_value_type type, spt_mkl_dense dense, const void *alpha,
                    const void *x, const void *beta, void *y);
    /* On the matrix's own arrays, which hold only what the solve reads. */
    int (*create_triangle)(void **handle, const spt_matrix *matrix, spt_mkl_triangle triangle,
                           bool optimize);
    int (*solve)(void *handle, spt_value_type type, spt_mkl_triangle triangle, const void *alpha,
                 const void *b, void *x);
    /* Indices count from 1. `factors` is not `values`. */
    int (*ilu0)(int32_t rows, const int32_t *row_ptr, const int32_t *col_idx, const double *values,
                double *factors);
    /* *c = a b, with unsorted rows. *c starts as NULL. */
    int (*multiply_sparse)(void *a, void *b, spt_mkl_stage stage, void **c);
    /* Sorts a product's rows, and points `matrix`, which has its type, at the handle's arrays. */
    int (*sort_and_read)(void *handle, spt_matrix *matrix);
    int (*destroy)(void *handle);
} spt_mkl_module;

#endif
