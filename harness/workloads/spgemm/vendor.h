/* cuSPARSE's two interfaces for SpGEMM, as baselines. */
#ifndef SPT_HARNESS_WORKLOADS_SPGEMM_VENDOR_H
#define SPT_HARNESS_WORKLOADS_SPGEMM_VENDOR_H

#include "kernels/operations/spgemm.h"

/* Only in a build with CUDA. */
extern const spt_kernel spt_cusparse_spgemm;
extern const spt_kernel spt_cusparse_spgemm_reuse;

#endif
