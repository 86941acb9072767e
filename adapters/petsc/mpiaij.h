/* MATMPIAIJ and MATMPIAIJCUSPARSE multiply by their two blocks, and so by our plans. This lets
 * those follow the parent's state, and shows them in its view. */
#ifndef SPT_ADAPTERS_PETSC_MPIAIJ_H
#define SPT_ADAPTERS_PETSC_MPIAIJ_H

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_mpiaij(void);

#endif
