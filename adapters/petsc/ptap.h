/* MatPtAP, where A is of -mat_seqaij_type sparsetune and P is of its type in PETSc. */
#ifndef SPT_ADAPTERS_PETSC_PTAP_H
#define SPT_ADAPTERS_PETSC_PTAP_H

#include "adapters/petsc/common.h"

/* PETSc multiplies two matrices by their common function, and fails for some pairs without one. So
 * every sequential AIJ matrix gets ours, whether or not it has our type. */
void spt_petsc_replace_ptap(Mat a);

#endif
