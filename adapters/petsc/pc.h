/* -pc_type sparsetune: one of our preconditioners, on each rank's diagonal block. */
#ifndef SPT_ADAPTERS_PETSC_PC_H
#define SPT_ADAPTERS_PETSC_PC_H

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_pc(void);

#endif
