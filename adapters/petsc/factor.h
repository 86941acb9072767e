/* -pc_factor_mat_solver_type sparsetune: our factors and solves under PETSc's ILU and ICC. */
#ifndef SPT_ADAPTERS_PETSC_FACTOR_H
#define SPT_ADAPTERS_PETSC_FACTOR_H

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_factor(void);

#endif
