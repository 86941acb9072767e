/* -mat_seqaij_type sparsetune. The matrix keeps the name MATSEQAIJ or MATSEQAIJCUSPARSE, which
 * PETSc tests for in many places, and has only its products and its view replaced. */
#ifndef SPT_ADAPTERS_PETSC_SEQAIJ_H
#define SPT_ADAPTERS_PETSC_SEQAIJ_H

#include "adapters/petsc/common.h"

PetscErrorCode spt_petsc_register_seqaij(void);

/* If the matrix was given our type, replaces those of its products that are PETSc's. */
PetscErrorCode spt_petsc_replace_products(Mat a);

/* Whether the matrix was given our type, and is still of one of those two. */
PetscErrorCode spt_petsc_is_ours(Mat a, bool *is_ours);

/* Before a parallel matrix multiplies by one of its blocks, which it may have changed without
 * raising their state. Does nothing to a block that is not ours. */
PetscErrorCode spt_petsc_follow_parent(Mat block, PetscObjectState parent_state);

/* A line on the matrix's plans, if it is ours. */
PetscErrorCode spt_petsc_view_plans(Mat a, const char *title, PetscViewer viewer);

#endif
