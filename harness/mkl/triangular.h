/* MKL's triangular solve and its ILU(0). It has no IC(0). */
#ifndef SPT_HARNESS_MKL_TRIANGULAR_H
#define SPT_HARNESS_MKL_TRIANGULAR_H

#include "kernels/kernel.h"

extern const spt_kernel spt_mkl_trsv;
extern const spt_kernel spt_mkl_ilu0;

#endif
