/* cuSPARSE's formats, built by our own conversions, for its SpMV and its SpMM alike. */
#ifndef SPT_KERNELS_CUSPARSE_FORMATS_H
#define SPT_KERNELS_CUSPARSE_FORMATS_H

#include "kernels/bcsr/blocks.h"
#include "kernels/csr/csr.h"
#include "kernels/cusparse/library.h"
#include "kernels/sellp/sellp.h"

typedef struct spt_bsr_state {
    spt_csr_layout layout;
    spt_blocks blocks;
} spt_bsr_state;

typedef struct spt_cusparse_state {
    union { /* first, so that our own conversions fill it */
        spt_csr_layout csr;
        spt_coo_state coo;
        spt_sellp_state sell;
        spt_bsr_state bsr;
    } format;
    spt_cusparse *library;
    spt_status (*finish)(spt_instance *instance);
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x;
    cusparseDnVecDescr_t y;
    cusparseDnMatDescr_t b;
    cusparseDnMatDescr_t c;
    void *buffer;
} spt_cusparse_state;

cudaDataType spt_cusparse_type(spt_value_type type);

cusparseOperation_t spt_cusparse_operation(const spt_instance *instance);

/* Starts an analysis: opens the library, or declines. `finish` is called once state->a describes
 * the matrix, to describe the operands, take the buffer and preprocess. */
spt_status spt_cusparse_begin(spt_instance *instance, spt_status (*finish)(spt_instance *instance));

/* These go on with the analysis. All decline a matrix with repeated columns. */
spt_status spt_cusparse_analyse_csr(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_cusparse_analyse_coo(spt_instance *instance, const spt_matrix *matrix);

/* For a kernel whose first axis is the slices' height. */
spt_status spt_cusparse_analyse_sell(spt_instance *instance, const spt_matrix *matrix);

/* For a kernel whose first axis is the blocks' edge, and whose second, if any, stores them by
 * columns. */
spt_status spt_cusparse_analyse_bsr(spt_instance *instance, const spt_matrix *matrix);

spt_status spt_cusparse_prepare_csr(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_cusparse_prepare_coo(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_cusparse_prepare_sell(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_cusparse_prepare_bsr(spt_instance *instance, const spt_matrix *matrix);

/* Sets state->a, for a CSR with these values. */
spt_status spt_cusparse_describe_csr(spt_instance *instance, const spt_matrix *matrix,
                                     void *values);

/* For a dense matrix without gaps, with the columns and the order in the instance's arguments. */
spt_status spt_cusparse_describe_dense(const spt_instance *instance, int64_t rows, void *values,
                                       cusparseDnMatDescr_t *dense);
bool spt_cusparse_is_packed(const spt_instance *instance, spt_strides strides, int64_t rows);

/* Points state->x and state->y at scratch arrays: preprocessing wants real vectors, though later
 * calls may use others. */
spt_status spt_cusparse_describe_vectors(spt_instance *instance);

/* Points them at a call's operands, and puts the handle on the device's present stream. */
spt_status spt_cusparse_bind_vectors(spt_instance *instance, const spt_operands *operands);

void spt_cusparse_free(spt_instance *instance);

#endif
