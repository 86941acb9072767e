/* BCSR for SpMM: CSR over dense blocks of edge x edge values, so that the rows of a block share
 * their reads of B. Element (r, c) of block k is at (k * edge + c) * edge + r. */
#ifndef SPT_KERNELS_BCSR_SPMM_H
#define SPT_KERNELS_BCSR_SPMM_H

#include "kernels/csr/csr.h"

SPT_BEGIN_C

typedef struct spt_bcsr_layout {
    spt_csr_layout blocks;
    int edge;
    int shift;
    int lanes; /* the groups that take a block row's blocks in turn */
    int threads;
} spt_bcsr_layout;

spt_status spt_bcsr_spmm_run_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
