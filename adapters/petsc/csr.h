/* A MATSEQAIJ matrix's arrays, and how to tell that they have changed. */
#ifndef SPT_ADAPTERS_PETSC_CSR_H
#define SPT_ADAPTERS_PETSC_CSR_H

#include "adapters/petsc/common.h"

/* Whether the matrix is a plain MATSEQAIJ, and no subtype, of a size that the library takes. */
bool spt_petsc_is_csr(Mat a);

bool spt_petsc_is_assembled_csr(Mat a);

/* The matrix's own arrays, valid until it next changes. */
PetscErrorCode spt_petsc_csr_of(Mat a, spt_csr *csr);

/* Of all the values, or of the same few hundred each time. */
uint64_t spt_petsc_hash_values(const spt_csr *csr, bool all);

/* A copy of a pattern. PETSc's nonzero state will not do in its place: a matrix that is reused for
 * a submatrix, or preallocated again, can get other columns under the same state. */
typedef struct spt_petsc_pattern {
    int64_t rows, cols;
    PetscInt *row_ptr, *col_idx;
} spt_petsc_pattern;

PetscErrorCode spt_petsc_pattern_keep(spt_petsc_pattern *pattern, const spt_csr *csr);
bool spt_petsc_pattern_matches(const spt_petsc_pattern *pattern, const spt_csr *csr);
PetscErrorCode spt_petsc_pattern_free(spt_petsc_pattern *pattern);

/* It has no values. */
spt_csr spt_petsc_pattern_csr(const spt_petsc_pattern *pattern);

/* Whether the matrix is an assembled, plain MATSEQAIJ with this pattern. */
PetscErrorCode spt_petsc_has_pattern(Mat a, const spt_petsc_pattern *pattern, bool *has);

#endif
