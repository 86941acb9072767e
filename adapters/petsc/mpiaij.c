#include "adapters/petsc/mpiaij.h"

#include <petsc/private/matimpl.h>
#include <string.h>

#include "adapters/petsc/gpu.h"
#include "adapters/petsc/seqaij.h"

#define TO_CUSPARSE "MatConvert_mpiaij_mpiaijcusparse_C"

static PetscErrorCode (*petsc_create)(Mat);
static PetscErrorCode (*petsc_create_cusparse)(Mat);
static PetscErrorCode (*petsc_convert)(Mat, MatType, MatReuse, Mat *);

/* Of the operations that we replace, the CUDA type has three of its own. */
static struct _MatOps petsc_ops, cuda_ops;

/* A DMDA gives its matrices a view of its own, in place of ours. */
static PetscErrorCode (*other_view)(Mat, PetscViewer);

static PetscErrorCode view_blocks(Mat a, PetscViewer viewer) {
    Mat diagonal = NULL;
    Mat off_diagonal = NULL;
    PetscBool is_mpiaij = PETSC_FALSE; /* MatDuplicate and others pass views on */
    PetscCall(
        PetscObjectTypeCompareAny((PetscObject)a, &is_mpiaij, MATMPIAIJ, MATMPIAIJCUSPARSE, ""));
    if (!is_mpiaij || !a->preallocated) {
        return PETSC_SUCCESS;
    }
    PetscCall(MatMPIAIJGetSeqAIJ(a, &diagonal, &off_diagonal, NULL));
    PetscCall(spt_petsc_view_plans(diagonal, SPT_PETSC_NAME ", rank 0's diagonal block", viewer));
    return spt_petsc_view_plans(off_diagonal, SPT_PETSC_NAME ", rank 0's off-diagonal block",
                                viewer);
}

static PetscErrorCode view(Mat a, PetscViewer viewer) {
    PetscCall(petsc_ops.view(a, viewer));
    return view_blocks(a, viewer);
}

static PetscErrorCode view_after_other(Mat a, PetscViewer viewer) {
    PetscCall(other_view(a, viewer));
    return view_blocks(a, viewer);
}

static void keep_in_view(Mat a) {
    if (other_view == NULL && a->ops->view != view) {
        other_view = a->ops->view;
    }
    if (other_view != NULL && a->ops->view == other_view) {
        a->ops->view = view_after_other;
    }
}

static PetscErrorCode prepare(Mat a) {
    Mat diagonal = NULL;
    Mat off_diagonal = NULL;
    keep_in_view(a);
    PetscCall(MatMPIAIJGetSeqAIJ(a, &diagonal, &off_diagonal, NULL));
    PetscCall(spt_petsc_follow_parent(diagonal, ((PetscObject)a)->state));
    return spt_petsc_follow_parent(off_diagonal, ((PetscObject)a)->state);
}

static const struct _MatOps *ops_of(Mat a) {
    return SPT_PETSC_CUDA && strcmp(((PetscObject)a)->type_name, MATMPIAIJCUSPARSE) == 0
               ? &cuda_ops
               : &petsc_ops;
}

static PetscErrorCode mult(Mat a, Vec x, Vec z) {
    PetscCall(prepare(a));
    return ops_of(a)->mult(a, x, z);
}

static PetscErrorCode mult_add(Mat a, Vec x, Vec y, Vec z) {
    PetscCall(prepare(a));
    return ops_of(a)->multadd(a, x, y, z);
}

static PetscErrorCode mult_transpose(Mat a, Vec x, Vec z) {
    PetscCall(prepare(a));
    return ops_of(a)->multtranspose(a, x, z);
}

static PetscErrorCode mult_transpose_add(Mat a, Vec x, Vec y, Vec z) {
    PetscCall(prepare(a));
    return petsc_ops.multtransposeadd(a, x, y, z);
}

/* It multiplies by the off-diagonal block. */
static PetscErrorCode sor(Mat a, Vec b, PetscReal omega, MatSORType type, PetscReal shift,
                          PetscInt sweeps, PetscInt local_sweeps, Vec x) {
    PetscCall(prepare(a));
    return petsc_ops.sor(a, b, omega, type, shift, sweeps, local_sweeps, x);
}

/* Or our preconditioners would read old values in ASM's blocks, where PETSc's read the host's. */
static PetscErrorCode create_submatrices(Mat a, PetscInt count, const IS *rows, const IS *cols,
                                         MatReuse reuse, Mat **made) {
    PetscCall(petsc_ops.createsubmatrices(a, count, rows, cols, reuse, made));
    for (PetscInt at = 0; reuse == MAT_REUSE_MATRIX && at < count; at++) {
        spt_petsc_distrust_device((*made)[at]);
    }
    return PETSC_SUCCESS;
}

static void replace_three(Mat a, struct _MatOps *replaced) {
    replaced->mult = a->ops->mult;
    replaced->multadd = a->ops->multadd;
    replaced->multtranspose = a->ops->multtranspose;
    a->ops->mult = mult;
    a->ops->multadd = mult_add;
    a->ops->multtranspose = mult_transpose;
}

static void replace_the_rest(Mat a) {
    petsc_ops.multtransposeadd = a->ops->multtransposeadd;
    petsc_ops.sor = a->ops->sor;
    petsc_ops.view = a->ops->view;
    petsc_ops.createsubmatrices = a->ops->createsubmatrices;
    a->ops->multtransposeadd = mult_transpose_add;
    a->ops->sor = sor;
    a->ops->view = view;
    a->ops->createsubmatrices = create_submatrices;
}

static PetscErrorCode convert(Mat a, MatType type, MatReuse reuse, Mat *made) {
    PetscCall(petsc_convert(a, type, reuse, made));
    replace_three(*made, &cuda_ops);
    return PETSC_SUCCESS;
}

static PetscErrorCode create_cusparse(Mat a) {
    PetscCall(petsc_create_cusparse(a));
    replace_three(a, &cuda_ops);
    replace_the_rest(a);
    return PETSC_SUCCESS;
}

static PetscErrorCode create(Mat a) {
    PetscCall(petsc_create(a));
    replace_three(a, &petsc_ops);
    replace_the_rest(a);
    if (SPT_PETSC_CUDA) {
        PetscCall(PetscObjectQueryFunction((PetscObject)a, TO_CUSPARSE, &petsc_convert));
        PetscCall(PetscObjectComposeFunction((PetscObject)a, TO_CUSPARSE, convert));
    }
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_register_mpiaij(void) {
    if (SPT_PETSC_CUDA) {
        PetscCall(spt_petsc_wrap_type(MATMPIAIJCUSPARSE, create_cusparse, &petsc_create_cusparse));
    }
    return spt_petsc_wrap_type(MATMPIAIJ, create, &petsc_create);
}
