#include "adapters/petsc/types.h"

#include <petsc/private/matimpl.h>

#include "adapters/petsc/gpu.h"
#include "adapters/petsc/ptap.h"
#include "adapters/petsc/seqaij.h"

#define TO_CUSPARSE "MatConvert_seqaij_seqaijcusparse_C"

static PetscErrorCode (*petsc_create)(Mat);
static PetscErrorCode (*petsc_create_cusparse)(Mat);
static PetscErrorCode (*petsc_convert)(Mat, MatType, MatReuse, Mat *);

static PetscErrorCode adopt(Mat a);

/* PETSc does not note what changes while a matrix is bound, and would go back to old values. */
static PetscErrorCode bind_to_cpu(Mat a, PetscBool binds) {
    bool is_ours = false;
    PetscCall(spt_petsc_is_ours(a, &is_ours));
    if (is_ours && !binds) {
        spt_petsc_distrust_device(a);
    }
    PetscCall(spt_petsc.cuda_ops->bindtocpu(a, binds));
    return adopt(a);
}

static PetscErrorCode duplicate(Mat a, MatDuplicateOption option, Mat *made) {
    PetscCall(spt_petsc.cuda_ops->duplicate(a, option, made));
    return adopt(*made);
}

static PetscErrorCode convert(Mat a, MatType type, MatReuse reuse, Mat *made) {
    PetscCall(petsc_convert(a, type, reuse, made));
    return adopt(*made);
}

/* The first to come here has just been made or converted, and so has PETSc's own operations. */
static PetscErrorCode adopt(Mat a) {
    static struct _MatOps cuda_ops;
    if (a->factortype != MAT_FACTOR_NONE) {
        return PETSC_SUCCESS;
    }
    if (spt_petsc.cuda_ops == NULL) {
        cuda_ops = *a->ops;
        spt_petsc.cuda_ops = &cuda_ops;
    }
    SPT_PETSC_REPLACE(a, spt_petsc.cuda_ops, bindtocpu, bind_to_cpu);
    SPT_PETSC_REPLACE(a, spt_petsc.cuda_ops, duplicate, duplicate);
    PetscCall(spt_petsc_learn_host_ops());
    spt_petsc_replace_ptap(a);
    return spt_petsc_replace_products(a);
}

static PetscErrorCode create_cusparse(Mat a) {
    PetscCall(petsc_create_cusparse(a));
    return adopt(a);
}

static PetscErrorCode create(Mat a) {
    PetscCall(petsc_create(a));
    PetscCall(spt_petsc_learn_host_ops());
    spt_petsc_replace_ptap(a);
    if (SPT_PETSC_CUDA) {
        PetscCall(PetscObjectQueryFunction((PetscObject)a, TO_CUSPARSE, &petsc_convert));
        PetscCall(PetscObjectComposeFunction((PetscObject)a, TO_CUSPARSE, convert));
    }
    return spt_petsc_is_cusparse(a) ? adopt(a) : PETSC_SUCCESS; /* by -mat_seqaij_type */
}

PetscErrorCode spt_petsc_register_types(void) {
    if (SPT_PETSC_CUDA) {
        PetscCall(spt_petsc_wrap_type(MATSEQAIJCUSPARSE, create_cusparse, &petsc_create_cusparse));
    }
    return spt_petsc_wrap_type(MATSEQAIJ, create, &petsc_create);
}
