/* cusparseSpMV on any of its formats, given its best case: preprocessed, with descriptors and a
 * buffer of its own. */
#ifndef SPT_KERNELS_CUSPARSE_SPMV_H
#define SPT_KERNELS_CUSPARSE_SPMV_H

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
    cusparseSpMVAlg_t algorithm;
    cusparseSpMatDescr_t a;
    cusparseDnVecDescr_t x;
    cusparseDnVecDescr_t y;
    void *buffer;
} spt_cusparse_state;

cudaDataType spt_cusparse_type(spt_value_type type);

/* Opens the library, or declines. */
spt_status spt_cusparse_begin(spt_instance *instance, cusparseSpMVAlg_t algorithm);

/* Once state->a describes the matrix: the vectors' descriptors, the buffer and preprocessing. */
spt_status spt_cusparse_finish(spt_instance *instance);

spt_status spt_cusparse_run(spt_instance *instance, const spt_operands *operands);
void spt_cusparse_free(spt_instance *instance);

#endif
