/* -ksp_type sparsetune: our CG, BiCGSTAB and GMRES on one rank, with any PC. */
#ifndef SPT_ADAPTERS_PETSC_KSP_H
#define SPT_ADAPTERS_PETSC_KSP_H

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_ksp(void);

#endif
