/* MatPtAP, where A is of -mat_seqaij_type sparsetune and P is any MATSEQAIJ. */
#ifndef SPT_ADAPTERS_PETSC_PTAP_H
#define SPT_ADAPTERS_PETSC_PTAP_H

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_ptap(void);

#endif
