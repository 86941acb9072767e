/* P^T A P for two sequential matrices with fixed patterns. */
#ifndef SPT_ADAPTERS_PETSC_GALERKIN_H
#define SPT_ADAPTERS_PETSC_GALERKIN_H

#include "adapters/petsc/csr.h"

/* Starts as zeros. */
typedef struct spt_petsc_galerkin {
    spt_spgemm *product; /* gives C */
    spt_location location;
    spt_petsc_pattern a, p, c; /* C's is always a copy */
    /* The library's Galerkin product conjugates P, and PETSc's does not. So with complex scalars
     * `product` is the plain P^T (A P), and these give its second factor. */
    spt_spgemm *ap;
    PetscScalar *ap_values;
} spt_petsc_galerkin;

/* Whether both are assembled, and either MATSEQAIJ or, with real scalars, on the GPU. */
bool spt_petsc_galerkin_takes(Mat a, Mat p);

/* The symbolic phase, in place of any earlier one. Leaves `product` NULL if it does not take the
 * matrices, or if the library declines them. */
PetscErrorCode spt_petsc_galerkin_make(spt_petsc_galerkin *galerkin, Mat a, Mat p);

/* Whether it has a product for the patterns of these two. */
PetscErrorCode spt_petsc_galerkin_fits(spt_petsc_galerkin *galerkin, Mat a, Mat p, bool *fits);

/* The numeric phase, for matrices that it fits. The values are at `location`, in the order of `c`.
 */
PetscErrorCode spt_petsc_galerkin_compute(const spt_petsc_galerkin *galerkin, Mat a, Mat p,
                                          PetscScalar *values);

PetscErrorCode spt_petsc_galerkin_free(spt_petsc_galerkin *galerkin);

#endif
