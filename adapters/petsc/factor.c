#include "adapters/petsc/factor.h"

#include <petsc/private/matimpl.h>

#include "adapters/petsc/inverse.h"

/* Orderings and shifts are PETSc's business, so a matrix that needs either gets PETSc's factors. */
typedef struct factors {
    spt_petsc_inverse own;
    Mat petsc; /* NULL while ours are in use */
    IS rows, cols;
    MatInfo info;
} factors;

static PetscErrorCode reset(factors *f) {
    PetscCall(spt_petsc_inverse_reset(&f->own));
    PetscCall(ISDestroy(&f->rows));
    PetscCall(ISDestroy(&f->cols));
    return MatDestroy(&f->petsc);
}

static PetscErrorCode analyse_by_petsc(Mat factor, Mat a, MatSolverType solver,
                                       const MatFactorInfo *info) {
    factors *f = factor->data;
    PetscCall(spt_petsc_inverse_reset(&f->own));
    PetscCall(MatGetFactor(a, solver, factor->factortype, &f->petsc));
    return factor->factortype == MAT_FACTOR_ILU
               ? MatILUFactorSymbolic(f->petsc, a, f->rows, f->cols, info)
               : MatICCFactorSymbolic(f->petsc, a, f->rows, info);
}

static PetscErrorCode analyse_ilu(Mat factor, Mat a, IS rows, IS cols, const MatFactorInfo *info) {
    factors *f = factor->data;
    PetscBool keeps_rows = PETSC_FALSE;
    PetscBool keeps_cols = PETSC_FALSE;
    PetscCall(PetscObjectReference((PetscObject)rows));
    PetscCall(PetscObjectReference((PetscObject)cols));
    PetscCall(reset(f));
    f->rows = rows;
    f->cols = cols;
    f->own.factors = (spt_inverse_options)SPT_INVERSE_OPTIONS_INIT;
    f->own.factors.kind = factor->factortype == MAT_FACTOR_ILU ? SPT_ILU : SPT_IC;
    f->own.factors.triangle = SPT_UPPER_TRIANGLE; /* which PETSc's ICC reads */
    f->own.factors.fill_level = (int)info->levels;
    PetscCall(ISIdentity(rows, &keeps_rows));
    PetscCall(ISIdentity(cols, &keeps_cols));
    /* Of a complex matrix, PETSc's ICC is L D L^T and ours is L L^H. */
    const bool is_same_kind = factor->factortype == MAT_FACTOR_ILU || !PetscDefined(USE_COMPLEX);
    MatSolverType usual =
        spt_petsc_mat_location(a) == SPT_DEVICE ? MATSOLVERCUSPARSE : MATSOLVERPETSC;
    return keeps_rows && keeps_cols && is_same_kind && info->diagonal_fill == 0 &&
                   info->shifttype != (PetscReal)MAT_SHIFT_INBLOCKS && spt_petsc_is_csr(a)
               ? PETSC_SUCCESS
               : analyse_by_petsc(factor, a, usual, info);
}

static PetscErrorCode analyse_icc(Mat factor, Mat a, IS order, const MatFactorInfo *info) {
    return analyse_ilu(factor, a, order, order, info);
}

static PetscErrorCode count_entries(factors *f, const MatFactorInfo *info) {
    int64_t nnz = 0;
    SPT_PETSC_TRY(spt_plan_size(f->own.plans[false], NULL, NULL, &nnz));
    const int64_t rows = f->own.pattern.rows;
    const double entries = (double)f->own.pattern.nnz;
    const double read = f->own.factors.kind == SPT_IC ? (entries + (double)rows) / 2 : entries;
    f->info = (MatInfo){.block_size = 1,
                        .nz_used = (double)nnz,
                        .nz_allocated = (double)nnz,
                        .fill_ratio_given = info->fill,
                        .fill_ratio_needed = read > 0 ? (double)nnz / read : 1};
    return PETSC_SUCCESS;
}

static PetscErrorCode factorise(Mat factor, Mat a, const MatFactorInfo *info) {
    factors *f = factor->data;
    factor->assembled = PETSC_TRUE;
    factor->factorerrortype = MAT_FACTOR_NOERROR;
    if (f->petsc == NULL) {
        bool succeeded = false;
        PetscCall(spt_petsc_inverse_set_up(&f->own, a, &succeeded));
        if (succeeded) {
            return count_entries(f, info);
        }
        PetscCall(PetscInfo(a, "sparsetune leaves the factors to PETSc: %s\n", spt_last_error()));
        /* On the host, since cuSPARSE's factors take no shift and report no zero pivot. */
        PetscCall(analyse_by_petsc(factor, a, MATSOLVERPETSC, info));
    }
    PetscCall(MatFactorClearError(f->petsc));
    PetscCall(factor->factortype == MAT_FACTOR_ILU ? MatLUFactorNumeric(f->petsc, a, info)
                                                   : MatCholeskyFactorNumeric(f->petsc, a, info));
    factor->factorerrortype = f->petsc->factorerrortype;
    factor->factorerror_zeropivot_value = f->petsc->factorerror_zeropivot_value;
    factor->factorerror_zeropivot_row = f->petsc->factorerror_zeropivot_row;
    return MatGetInfo(f->petsc, MAT_LOCAL, &f->info);
}

static PetscErrorCode solve(Mat factor, Vec b, Vec x) {
    factors *f = factor->data;
    return f->petsc != NULL ? MatSolve(f->petsc, b, x)
                            : spt_petsc_inverse_apply(&f->own, false, b, x);
}

static PetscErrorCode solve_transpose(Mat factor, Vec b, Vec x) {
    factors *f = factor->data;
    return f->petsc != NULL
               ? MatSolveTranspose(f->petsc, b, x)
               : spt_petsc_inverse_apply(&f->own, factor->factortype == MAT_FACTOR_ILU, b, x);
}

static PetscErrorCode get_info(Mat factor, PETSC_UNUSED MatInfoType type, MatInfo *info) {
    *info = ((const factors *)factor->data)->info;
    return PETSC_SUCCESS;
}

static PetscErrorCode get_solver_type(PETSC_UNUSED Mat factor, MatSolverType *type) {
    *type = SPT_PETSC_NAME;
    return PETSC_SUCCESS;
}

static PetscErrorCode view(Mat factor, PetscViewer viewer) {
    const factors *f = factor->data;
    bool wants_summary = false;
    PetscCall(spt_petsc_wants_summary(viewer, &wants_summary));
    return wants_summary ? PetscViewerASCIIPrintf(viewer, "sparsetune: solves %s%s\n",
                                                  f->petsc != NULL ? "left to PETSc" : "by ",
                                                  spt_plan_variant(f->own.plans[false]))
                         : PETSC_SUCCESS;
}

static PetscErrorCode destroy(Mat factor) {
    PetscCall(reset(factor->data));
    PetscCall(PetscObjectComposeFunction((PetscObject)factor, "MatFactorGetSolverType_C", NULL));
    return PetscFree(factor->data);
}

static PetscErrorCode create(Mat a, MatFactorType type, Mat *made) {
    factors *f = NULL;
    PetscCall(MatCreate(PetscObjectComm((PetscObject)a), made));
    Mat factor = *made;
    PetscCall(MatSetSizes(factor, a->rmap->n, a->cmap->n, a->rmap->n, a->cmap->n));
    PetscCall(PetscLayoutSetUp(factor->rmap));
    PetscCall(PetscLayoutSetUp(factor->cmap));
    PetscCall(PetscObjectChangeTypeName((PetscObject)factor, SPT_PETSC_NAME));
    PetscCall(MatSetVecType(factor, a->defaultvectype));
    PetscCall(PetscNew(&f));
    factor->data = f;
    factor->factortype = type;
    factor->preallocated = PETSC_TRUE;
    factor->canuseordering = PETSC_TRUE;
    factor->ops->ilufactorsymbolic = analyse_ilu;
    factor->ops->iccfactorsymbolic = analyse_icc;
    factor->ops->lufactornumeric = factorise;
    factor->ops->choleskyfactornumeric = factorise;
    factor->ops->solve = solve;
    factor->ops->solvetranspose = solve_transpose;
    factor->ops->getinfo = get_info;
    factor->ops->view = view;
    factor->ops->destroy = destroy;
    PetscCall(PetscFree(factor->solvertype));
    PetscCall(PetscStrallocpy(SPT_PETSC_NAME, &factor->solvertype));
    PetscCall(PetscStrallocpy(MATORDERINGNATURAL, (char **)&factor->preferredordering[type]));
    return PetscObjectComposeFunction((PetscObject)factor, "MatFactorGetSolverType_C",
                                      get_solver_type);
}

PetscErrorCode spt_petsc_register_factor(void) {
    PetscCall(MatSolverTypeRegister(SPT_PETSC_NAME, MATSEQAIJ, MAT_FACTOR_ILU, create));
    return MatSolverTypeRegister(SPT_PETSC_NAME, MATSEQAIJ, MAT_FACTOR_ICC, create);
}
