#include "adapters/petsc/pc.h"

#include <petsc/private/pcimpl.h>
#include <string.h>

#include "adapters/petsc/inverse.h"

static PetscErrorCode reset(PC pc) { return spt_petsc_inverse_reset(pc->data); }

/* The library refuses a bad name as it does a breakdown, so try the name where there is none. */
static PetscErrorCode check_name(const char *name) {
    const int32_t indices[] = {0, 1};
    const double value = 1;
    const spt_csr identity = {1, 1, 1, indices, indices, &value, SPT_F64, SPT_I32, 0, SPT_HOST};
    spt_plan *plan = NULL;
    SPT_PETSC_TRY(spt_plan_create_preconditioner(&plan, spt_petsc.context, &identity, name, NULL));
    spt_plan_destroy(plan);
    return PETSC_SUCCESS;
}

static PetscErrorCode set_from_options(PC pc, spt_petsc_option_items PetscOptionsObject) {
    spt_petsc_inverse *inverse = pc->data;
    char name[sizeof inverse->name];
    PetscBool is_given = PETSC_FALSE;
    PetscOptionsHeadBegin(PetscOptionsObject, "sparsetune options");
    PetscCall(PetscOptionsString("-pc_sparsetune_type", "A preconditioner, such as ic0:fill=1",
                                 NULL, inverse->name, name, sizeof name, &is_given));
    PetscOptionsHeadEnd();
    if (is_given && strcmp(name, inverse->name) != 0) {
        PetscCall(check_name(name));
        PetscCall(PetscStrncpy(inverse->name, name, sizeof name));
        PetscCall(reset(pc));
        pc->setupcalled = 0;
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode set_up(PC pc) {
    spt_petsc_inverse *inverse = pc->data;
    Mat block = NULL;
    PetscBool is_known = PETSC_FALSE;
    PetscBool is_hermitian = PETSC_FALSE;
    bool succeeded = false;
    PetscCall(MatIsHermitianKnown(pc->pmat, &is_known, &is_hermitian));
    if (inverse->is_hermitian != (is_known && is_hermitian)) {
        inverse->is_hermitian = !inverse->is_hermitian;
        PetscCall(reset(pc));
    }
    PetscCall(MatGetDiagonalBlock(pc->pmat, &block));
    PetscCall(spt_petsc_inverse_set_up(inverse, block, &succeeded));
    pc->failedreason = succeeded ? PC_NOERROR : PC_FACTOR_NUMERIC_ZEROPIVOT;
    if (!succeeded) {
        PetscCheck(!pc->erroriffailure, PETSC_COMM_SELF, PETSC_ERR_MAT_LU_ZRPVT, "sparsetune: %s",
                   spt_last_error());
        PetscCall(PetscInfo(pc, "sparsetune: %s\n", spt_last_error()));
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode apply(PC pc, Vec b, Vec x) {
    return spt_petsc_inverse_apply(pc->data, false, b, x);
}

static PetscErrorCode apply_transpose(PC pc, Vec b, Vec x) {
    return spt_petsc_inverse_apply(pc->data, true, b, x);
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
    const spt_petsc_inverse *inverse = pc->data;
    PetscBool is_text = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    return is_text ? PetscViewerASCIIPrintf(viewer, "  preconditioner: %s\n", inverse->name)
                   : PETSC_SUCCESS;
}

static PetscErrorCode destroy(PC pc) {
    PetscCall(reset(pc));
    return PetscFree(pc->data);
}

static PetscErrorCode create(PC pc) {
    spt_petsc_inverse *inverse = NULL;
    PetscCall(PetscNew(&inverse));
    *inverse = (spt_petsc_inverse){.name = "ilu0"};
    pc->data = inverse;
    pc->ops->setfromoptions = set_from_options;
    pc->ops->setup = set_up;
    pc->ops->apply = apply;
    pc->ops->applytranspose = apply_transpose;
    pc->ops->view = view;
    pc->ops->reset = reset;
    pc->ops->destroy = destroy;
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_register_pc(void) { return PCRegister(SPT_PETSC_NAME, create); }
