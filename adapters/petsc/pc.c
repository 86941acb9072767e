#include "adapters/petsc/pc.h"

#include <petsc/private/pcimpl.h>
#include <string.h>

#include "adapters/petsc/inverse.h"

#define DEFAULT_NAME "ilu0"

typedef struct preconditioner {
    spt_petsc_inverse inverse;
    bool is_auto; /* our KSP lets the library choose; others get the default */
    bool defers, is_pending;
} preconditioner;

static PetscErrorCode reset(PC pc) {
    return spt_petsc_inverse_reset(&((preconditioner *)pc->data)->inverse);
}

static const char *name_of(const preconditioner *m) {
    return m->is_auto ? "auto" : m->inverse.name;
}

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
    preconditioner *m = pc->data;
    char name[sizeof m->inverse.name];
    PetscBool is_given = PETSC_FALSE;
    PetscOptionsHeadBegin(PetscOptionsObject, "sparsetune options");
    PetscCall(PetscOptionsString("-pc_sparsetune_type", "A preconditioner, such as ic0:fill=1",
                                 NULL, name_of(m), name, sizeof name, &is_given));
    PetscOptionsHeadEnd();
    if (is_given && strcmp(name, name_of(m)) != 0) {
        const bool is_auto = strcmp(name, "auto") == 0;
        PetscCall(is_auto ? PETSC_SUCCESS : check_name(name));
        PetscCall(PetscStrncpy(m->inverse.name, is_auto ? DEFAULT_NAME : name, sizeof name));
        m->is_auto = is_auto;
        PetscCall(reset(pc));
        pc->setupcalled = 0;
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode make(PC pc) {
    spt_petsc_inverse *inverse = &((preconditioner *)pc->data)->inverse;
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

static PetscErrorCode set_up(PC pc) {
    preconditioner *m = pc->data;
    m->is_pending = m->defers;
    pc->failedreason = PC_NOERROR;
    return m->defers ? PETSC_SUCCESS : make(pc);
}

static PetscErrorCode solve(PC pc, bool is_transposed, Vec b, Vec x) {
    preconditioner *m = pc->data;
    if (m->is_pending) {
        m->is_pending = false;
        PetscCall(make(pc));
    }
    return spt_petsc_inverse_apply(&m->inverse, is_transposed, b, x);
}

static PetscErrorCode apply(PC pc, Vec b, Vec x) { return solve(pc, false, b, x); }

static PetscErrorCode apply_transpose(PC pc, Vec b, Vec x) { return solve(pc, true, b, x); }

static bool is_ours(PC pc) { return pc->ops->apply == apply; }

/* PETSc's Jacobi is the library's, unless it takes sums or moduli. */
PetscErrorCode spt_petsc_pc_name(PC pc, const char **name) {
    PetscBool is_none = PETSC_FALSE;
    PetscBool is_jacobi = PETSC_FALSE;
    PetscBool takes_moduli = PETSC_FALSE;
    PCJacobiType type = PC_JACOBI_DIAGONAL;
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCNONE, &is_none));
    PetscCall(PetscObjectTypeCompare((PetscObject)pc, PCJACOBI, &is_jacobi));
    if (is_jacobi) {
        PetscCall(PCJacobiGetType(pc, &type));
        PetscCall(PCJacobiGetUseAbs(pc, &takes_moduli));
    }
    *name = is_ours(pc)                                                ? name_of(pc->data)
            : is_none                                                  ? "none"
            : is_jacobi && type == PC_JACOBI_DIAGONAL && !takes_moduli ? "jacobi"
                                                                       : NULL;
    return PETSC_SUCCESS;
}

void spt_petsc_pc_defer(PC pc, bool defers) {
    if (is_ours(pc)) {
        ((preconditioner *)pc->data)->defers = defers;
    }
}

static PetscErrorCode view(PC pc, PetscViewer viewer) {
    PetscBool is_text = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    return is_text ? PetscViewerASCIIPrintf(viewer, "  preconditioner: %s\n", name_of(pc->data))
                   : PETSC_SUCCESS;
}

static PetscErrorCode destroy(PC pc) {
    PetscCall(reset(pc));
    return PetscFree(pc->data);
}

static PetscErrorCode create(PC pc) {
    preconditioner *m = NULL;
    PetscCall(PetscNew(&m));
    *m = (preconditioner){.inverse.name = DEFAULT_NAME};
    pc->data = m;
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
