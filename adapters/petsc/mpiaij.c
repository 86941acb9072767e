#include "adapters/petsc/mpiaij.h"

#include <petsc/private/matimpl.h>

#include "adapters/petsc/seqaij.h"

static PetscErrorCode (*petsc_create)(Mat);
static struct _MatOps petsc_ops;

/* A DMDA gives its matrices a view of its own, in place of ours. */
static PetscErrorCode (*other_view)(Mat, PetscViewer);

static PetscErrorCode view_blocks(Mat a, PetscViewer viewer) {
    Mat diagonal = NULL;
    Mat off_diagonal = NULL;
    PetscBool is_mpiaij = PETSC_FALSE; /* MatDuplicate and others pass views on */
    PetscCall(PetscObjectTypeCompare((PetscObject)a, MATMPIAIJ, &is_mpiaij));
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

static PetscErrorCode mult(Mat a, Vec x, Vec z) {
    PetscCall(prepare(a));
    return petsc_ops.mult(a, x, z);
}

static PetscErrorCode mult_add(Mat a, Vec x, Vec y, Vec z) {
    PetscCall(prepare(a));
    return petsc_ops.multadd(a, x, y, z);
}

static PetscErrorCode mult_transpose(Mat a, Vec x, Vec z) {
    PetscCall(prepare(a));
    return petsc_ops.multtranspose(a, x, z);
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

static PetscErrorCode create(Mat a) {
    PetscCall(petsc_create(a));
    petsc_ops = *a->ops;
    a->ops->mult = mult;
    a->ops->multadd = mult_add;
    a->ops->multtranspose = mult_transpose;
    a->ops->multtransposeadd = mult_transpose_add;
    a->ops->sor = sor;
    a->ops->view = view;
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_register_mpiaij(void) {
    return spt_petsc_wrap_type(MATMPIAIJ, create, &petsc_create);
}
