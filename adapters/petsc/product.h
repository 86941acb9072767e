/* A plan for the products of one sequential matrix, or for the transposed ones. */
#ifndef SPT_ADAPTERS_PETSC_PRODUCT_H
#define SPT_ADAPTERS_PETSC_PRODUCT_H

#include "adapters/petsc/csr.h"

/* Starts as zeros. */
typedef struct spt_petsc_product {
    spt_plan *plan;
    bool is_transposed;
    spt_location location;
    int64_t nnz;
    /* Most rows of an off-diagonal block are empty. Then the plan is of the others alone, which are
     * listed here, and `packed` has a vector's elements for them. */
    PetscInt row_count;
    void *rows; /* int32_t */
    void *packed;
    Vec owners[2]; /* of those two */
} spt_petsc_product;

/* Leaves the plan NULL if there is no memory for one, or the forced variant declines. */
PetscErrorCode spt_petsc_product_make(spt_petsc_product *product, Mat a, bool is_transposed,
                                      int64_t expected_calls);

/* z = op(A) x + y, where y may be NULL or z. */
PetscErrorCode spt_petsc_product_apply(const spt_petsc_product *product, Vec x, Vec y, Vec z);

PetscErrorCode spt_petsc_product_free(spt_petsc_product *product);

#endif
