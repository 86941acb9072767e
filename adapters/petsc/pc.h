/* -pc_type sparsetune: one of our preconditioners, on each rank's diagonal block. */
#ifndef SPT_ADAPTERS_PETSC_PC_H
#define SPT_ADAPTERS_PETSC_PC_H

#include <petscpc.h>

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_pc(void);

/* The library's name for what the PC applies, or NULL if it has none. */
PetscErrorCode spt_petsc_pc_name(PC pc, const char **name);

/* A solver makes its own copy of a named preconditioner. So under one, our PC puts its set-up off
 * until somebody applies it. Does nothing to another PC. */
void spt_petsc_pc_defer(PC pc, bool defers);

#endif
