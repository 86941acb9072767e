/* CSR: the caller's own layout, copied.
 *
 *     | a . b |     row_ptr  0 2 2 3
 *     | . . . |     col_idx  0 2 1
 *     | . c . |     values   a b c                                                            */
#ifndef SPT_KERNELS_CSR_H
#define SPT_KERNELS_CSR_H

#include "kernels/kernel.h"

SPT_BEGIN_C

typedef struct spt_csr_layout {
    int32_t *row_ptr;
    int32_t *col_idx;
} spt_csr_layout;

enum { SPT_CSR_LANES, SPT_CSR_THREADS };

/* For any kernel whose state starts with an spt_csr_layout. */
spt_status spt_csr_survey(spt_instance *instance, const spt_matrix *matrix);
spt_status spt_csr_prepare(spt_instance *instance, const spt_matrix *matrix);

spt_status spt_csr_run_cuda(spt_instance *instance, const spt_operands *operands);
spt_status spt_csr_run_cpu(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
