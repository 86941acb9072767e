/* A plan that applies a preconditioner or incomplete factors, for the PC and the MatSolverType. */
#ifndef SPT_ADAPTERS_PETSC_INVERSE_H
#define SPT_ADAPTERS_PETSC_INVERSE_H

#include "adapters/petsc/csr.h"

/* Starts as zeros. */
typedef struct spt_petsc_inverse {
    char name[256]; /* a preconditioner's; if empty, `factors` says what to make */
    spt_inverse_options factors;
    bool is_hermitian;
    spt_plan *plans[2]; /* by is_transposed; the second is made when it is first needed */
    spt_location location;
    spt_petsc_pattern pattern;
    Mat matrix; /* a reference, with its state at the set-up */
    PetscObjectState state;
} spt_petsc_inverse;

/* Takes the values of a sequential matrix of any type. A breakdown is no error, but gives
 * `succeeded` false, and spt_last_error says why. */
PetscErrorCode spt_petsc_inverse_set_up(spt_petsc_inverse *inverse, Mat a, bool *succeeded);

/* x = op(M)^-1 b, on the local parts. After a breakdown x is Inf, which PETSc's solvers notice. */
PetscErrorCode spt_petsc_inverse_apply(spt_petsc_inverse *inverse, bool is_transposed, Vec b,
                                       Vec x);

/* Keeps what to make. */
PetscErrorCode spt_petsc_inverse_reset(spt_petsc_inverse *inverse);

#endif
