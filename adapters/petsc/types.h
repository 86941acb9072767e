/* Every sequential AIJ matrix passes through here when it is made. PETSc puts its own operations
 * back into a MATSEQAIJCUSPARSE whenever it converts, duplicates or binds one, so those do too. */
#ifndef SPT_ADAPTERS_PETSC_TYPES_H
#define SPT_ADAPTERS_PETSC_TYPES_H

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_types(void);

#endif
