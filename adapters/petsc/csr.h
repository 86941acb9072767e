/* A MATSEQAIJ or MATSEQAIJCUSPARSE matrix's arrays, and how to tell that they have changed. */
#ifndef SPT_ADAPTERS_PETSC_CSR_H
#define SPT_ADAPTERS_PETSC_CSR_H

#include "adapters/petsc/gpu.h"

/* Whether the matrix is of one of the two types, and of a size that the library takes. */
bool spt_petsc_is_csr(Mat a);

bool spt_petsc_is_assembled_csr(Mat a);

/* The matrix's own arrays, where spt_petsc_mat_location says, and valid until it next changes. */
PetscErrorCode spt_petsc_csr_of(Mat a, spt_csr *csr);

/* The same pattern on the host, without values. */
PetscErrorCode spt_petsc_host_pattern_of(Mat a, spt_csr *csr);

/* The values, to write all of them. */
PetscErrorCode spt_petsc_get_values(Mat a, PetscScalar **values);
PetscErrorCode spt_petsc_restore_values(Mat a, PetscScalar **values);

/* Whether PETSc has yet to bring a change on the host to the device. */
bool spt_petsc_awaits_upload(Mat a);

/* False if, on a GPU, PETSc has found few empty rows. */
PetscErrorCode spt_petsc_may_have_empty_rows(Mat a, bool *may);

/* Whether most rows in a sample are the row before, moved by one column. For a matrix on a GPU,
 * whose copy on the host is read; false if that is out of date. */
PetscErrorCode spt_petsc_is_stencil(Mat a, bool *is_stencil);

/* Of all the values, or of the same few hundred each time. Values on a GPU cannot be read without a
 * wait: there a sample is of the host's copy, the matrix's state and the uploads that
 * spt_petsc_csr_of has caused, and `all` never repeats. */
PetscErrorCode spt_petsc_hash_values(Mat a, const spt_csr *csr, bool all, uint64_t *hash);

/* Starts as zeros. On the host it is a copy. PETSc's nonzero state will not do there: a matrix that
 * is reused for a submatrix, or preallocated again, can get other columns under the same state. But
 * PETSc replaces a pattern on the device only with a new state, and a copy would cost as much as
 * hundreds of products. */
typedef struct spt_petsc_pattern {
    int64_t rows, cols, nnz;
    PetscInt *row_ptr, *col_idx;
    PetscObjectId id; /* of a matrix on the device, or 0 */
    PetscObjectState nonzero_state;
} spt_petsc_pattern;

/* `csr` is spt_petsc_csr_of the matrix. */
PetscErrorCode spt_petsc_pattern_keep(spt_petsc_pattern *pattern, Mat a, const spt_csr *csr);
bool spt_petsc_pattern_is_kept(const spt_petsc_pattern *pattern);
bool spt_petsc_pattern_matches(const spt_petsc_pattern *pattern, Mat a, const spt_csr *csr);
PetscErrorCode spt_petsc_pattern_free(spt_petsc_pattern *pattern);

/* Of a copy. It has no values. */
spt_csr spt_petsc_pattern_csr(const spt_petsc_pattern *pattern);

/* Whether the matrix is assembled, is at `location` and has this pattern. A copy that is found to
 * be the pattern of a matrix on the device remembers that. */
PetscErrorCode spt_petsc_has_pattern(Mat a, spt_location location, spt_petsc_pattern *pattern,
                                     bool *has);

#endif
