/* PETSc's CUDA types. It reaches them through PETSc alone, and so links no CUDA library. */
#ifndef SPT_ADAPTERS_PETSC_GPU_H
#define SPT_ADAPTERS_PETSC_GPU_H

#include "adapters/petsc/common.h"

/* Earlier releases keep other indices on the device, and track changes in other ways. */
#if defined(PETSC_HAVE_CUDA) && PETSC_VERSION_GE(3, 26, 0)
#define SPT_PETSC_CUDA 1
#else
#define SPT_PETSC_CUDA 0
#endif

/* Whether the matrix is a MATSEQAIJCUSPARSE, even one that is bound to the CPU. */
bool spt_petsc_is_cusparse(Mat a);

/* PETSc's own operations for a sequential AIJ matrix, as it is now bound. */
const struct _MatOps *spt_petsc_ops_of(Mat a);

/* SPT_DEVICE for a CUDA type that is not bound to the CPU, if the library can use PETSc's GPU. */
spt_location spt_petsc_mat_location(Mat a);
spt_location spt_petsc_vec_location(Vec x);

/* After PETSc has written a matrix's values on the host, and still takes the device's for equal. */
void spt_petsc_distrust_device(Mat a);

/* A GPU's is on PETSc's current stream until the next call. */
PetscErrorCode spt_petsc_context(spt_location location, spt_context **context);

typedef enum spt_petsc_access {
    SPT_PETSC_READ,
    SPT_PETSC_WRITE,
    SPT_PETSC_MODIFY
} spt_petsc_access;

/* The local part of a vector. */
PetscErrorCode spt_petsc_get_array(Vec x, spt_location location, spt_petsc_access access,
                                   PetscScalar **array);
PetscErrorCode spt_petsc_restore_array(Vec x, spt_location location, spt_petsc_access access,
                                       PetscScalar **array);

/* Memory that lasts until `owner` is destroyed, filled from `contents` on the host unless NULL. */
PetscErrorCode spt_petsc_allocate(spt_location location, size_t bytes, const void *contents,
                                  Vec *owner, void **memory);

/* A sequential vector without an array, and lending it one; NULL takes that back. */
PetscErrorCode spt_petsc_create_empty_vec(MPI_Comm comm, spt_location location, PetscInt length,
                                          Vec *x);
PetscErrorCode spt_petsc_lend_array(Vec x, spt_location location, const PetscScalar *array);

/* Around a call of the library that runs on vectors, for -log_view. */
PetscErrorCode spt_petsc_event_begin(PetscLogEvent event, spt_location location);
PetscErrorCode spt_petsc_event_end(PetscLogEvent event, spt_location location, double flops);

#endif
