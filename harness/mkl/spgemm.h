/* MKL's product of two sparse matrices. */
#ifndef SPT_HARNESS_MKL_SPGEMM_H
#define SPT_HARNESS_MKL_SPGEMM_H

#include "kernels/kernel.h"

extern const spt_kernel spt_mkl_sp2m;

#endif
