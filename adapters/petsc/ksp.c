#include "adapters/petsc/ksp.h"

#include <float.h>
#include <petsc/private/kspimpl.h>

#include "adapters/petsc/csr.h"

static const char *const methods[] = {
    [SPT_CG] = "cg", [SPT_BICGSTAB] = "bicgstab", [SPT_GMRES] = "gmres"};

/* What a solver is made for, apart from its matrix. */
typedef struct recipe {
    PetscInt method, restart;
    PetscInt rows;
    bool is_preconditioned;
    bool is_matrix_free; /* it multiplies through PETSc */
} recipe;

typedef struct krylov {
    recipe wanted, made;
    spt_solver *solver;
    spt_petsc_pattern pattern;
    uint64_t hash;        /* of all the solver's values */
    Vec input, output;    /* without arrays: callbacks place the solver's in them */
    PetscErrorCode error; /* a callback's */
    bool is_solving;
} krylov;

static PetscErrorCode apply(KSP ksp, bool preconditions, const void *x, void *y) {
    const krylov *k = ksp->data;
    Mat a = NULL;
    PetscCall(PCGetOperators(ksp->pc, &a, NULL));
    PetscCall(VecPlaceArray(k->input, x));
    PetscCall(VecPlaceArray(k->output, y));
    PetscCall(preconditions ? KSP_PCApply(ksp, k->input, k->output)
                            : KSP_MatMult(ksp, a, k->input, k->output));
    PetscCall(VecResetArray(k->output));
    return VecResetArray(k->input);
}

static PetscErrorCode judge(KSP ksp, PetscInt iteration, PetscReal norm) {
    ksp->its = iteration;
    ksp->rnorm = norm;
    PetscCall(KSPLogResidualHistory(ksp, norm));
    PetscCall(KSPMonitor(ksp, iteration, norm));
    return ksp->converged(ksp, iteration, norm, &ksp->reason, ksp->cnvP);
}

static int has_failed(KSP ksp, PetscErrorCode error) {
    krylov *k = ksp->data;
    k->error = error != PETSC_SUCCESS ? error : k->error;
    return error != PETSC_SUCCESS;
}

static int multiply(void *ksp, const void *x, void *y) {
    return has_failed(ksp, apply(ksp, false, x, y));
}

static int precondition(void *ksp, const void *x, void *y) {
    return has_failed(ksp, apply(ksp, true, x, y));
}

static int monitor(void *user, int64_t iteration, double residual) {
    KSP ksp = user;
    return has_failed(ksp, judge(ksp, (PetscInt)iteration, (PetscReal)residual)) ||
           ksp->reason != KSP_CONVERGED_ITERATING;
}

static PetscErrorCode reset(KSP ksp) {
    krylov *k = ksp->data;
    spt_solver_destroy(k->solver);
    k->solver = NULL;
    PetscCall(spt_petsc_pattern_free(&k->pattern));
    PetscCall(VecDestroy(&k->input));
    return VecDestroy(&k->output);
}

static PetscErrorCode make_solver(KSP ksp, const spt_csr *csr) {
    krylov *k = ksp->data;
    const recipe r = k->made = k->wanted;
    spt_solver_options settings = SPT_SOLVER_OPTIONS_INIT;
    settings.method = (spt_method)r.method;
    settings.restart = r.method == SPT_GMRES ? (int)PetscClipInterval(r.restart, -1, INT_MAX) : 0;
    settings.preconditioner = r.is_preconditioned ? NULL : "none";
    settings.precondition = r.is_preconditioned ? precondition : NULL;
    settings.monitor = monitor;
    settings.precondition_user = settings.monitor_user = ksp;
    spt_options options = SPT_OPTIONS_INIT;
    options.variant = spt_petsc.variant[0] != '\0' ? spt_petsc.variant : NULL;
    PetscCall(reset(ksp));
    MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
    PetscCall(VecCreateSeqWithArray(comm, 1, r.rows, NULL, &k->input));
    PetscCall(VecCreateSeqWithArray(comm, 1, r.rows, NULL, &k->output));
    PetscCall(PetscLogEventBegin(spt_petsc.plan_event, 0, 0, 0, 0));
    SPT_PETSC_TRY(r.is_matrix_free
                      ? spt_solver_create_matrix_free(&k->solver, spt_petsc.context, r.rows,
                                                      SPT_PETSC_VALUE_TYPE, multiply, ksp,
                                                      &settings)
                      : spt_solver_create(&k->solver, spt_petsc.context, csr, &settings, &options));
    PetscCall(PetscLogEventEnd(spt_petsc.plan_event, 0, 0, 0, 0));
    return r.is_matrix_free ? PETSC_SUCCESS : spt_petsc_pattern_keep(&k->pattern, csr);
}

static bool are_alike(const recipe *a, const recipe *b) {
    return a->method == b->method && a->restart == b->restart && a->rows == b->rows &&
           a->is_preconditioned == b->is_preconditioned && a->is_matrix_free == b->is_matrix_free;
}

/* A solve can afford to read the whole matrix, and so trusts no state. */
static PetscErrorCode prepare_solver(KSP ksp) {
    krylov *k = ksp->data;
    Mat a = NULL;
    PetscBool is_none = PETSC_FALSE;
    MatNullSpace null_space = NULL; /* KSP_PCApply removes it */
    spt_csr csr = {0};
    PetscCall(PCGetOperators(ksp->pc, &a, NULL));
    PetscCall(MatGetNullSpace(a, &null_space));
    PetscCall(PetscObjectTypeCompare((PetscObject)ksp->pc, PCNONE, &is_none));
    PetscCall(VecGetLocalSize(ksp->vec_rhs, &k->wanted.rows));
    k->wanted.is_preconditioned = !is_none || null_space != NULL;
    k->wanted.is_matrix_free = !spt_petsc_is_csr(a) || ksp->transpose_solve;
    PetscCall(k->wanted.is_matrix_free ? PETSC_SUCCESS : spt_petsc_csr_of(a, &csr));
    const uint64_t hash = spt_petsc_hash_values(&csr, true);
    if (k->solver == NULL || !are_alike(&k->wanted, &k->made) ||
        !(k->made.is_matrix_free || spt_petsc_pattern_matches(&k->pattern, &csr))) {
        PetscCall(make_solver(ksp, &csr));
    } else if (hash != k->hash) {
        PetscCall(PetscLogEventBegin(spt_petsc.update_event, 0, 0, 0, 0));
        SPT_PETSC_TRY(spt_solver_update_values(k->solver, csr.values, SPT_HOST));
        PetscCall(PetscLogEventEnd(spt_petsc.update_event, 0, 0, 0, 0));
    }
    k->hash = hash;
    /* The KSP's own test stops it, through the monitor. A tolerance of 0 would mean fixed work. */
    SPT_PETSC_TRY(
        spt_solver_set_tolerances(k->solver, DBL_MIN, 0, (int)PetscMin(ksp->max_it, INT_MAX)));
    return PETSC_SUCCESS;
}

/* Where the solver stopped before the KSP's test told it to. */
static PetscErrorCode find_reason(KSP ksp, spt_status status) {
    const spt_solver_report *report = spt_solver_last_report(((krylov *)ksp->data)->solver);
    PCFailedReason failure = PC_NOERROR;
    PetscCall(PCGetFailedReason(ksp->pc, &failure));
    PetscCall(PetscInfo(ksp, "sparsetune: %s\n", status != SPT_OK ? spt_last_error() : "solved"));
    ksp->reason = status == SPT_OK              ? KSP_CONVERGED_ATOL
                  : failure != PC_NOERROR       ? KSP_DIVERGED_PC_FAILED
                  : status == SPT_ERROR_INVALID ? KSP_DIVERGED_NANORINF /* in b or the guess */
                  : report->outcome == SPT_SOLVE_NOT_CONVERGED ? KSP_DIVERGED_ITS
                                                               : KSP_DIVERGED_BREAKDOWN;
    return PETSC_SUCCESS;
}

static PetscErrorCode solve(KSP ksp) {
    krylov *k = ksp->data;
    const PetscScalar *b = NULL;
    PetscScalar *x = NULL;
    PetscCall(prepare_solver(ksp));
    ksp->its = 0;
    ksp->rnorm = 0;
    ksp->reason = KSP_CONVERGED_ITERATING;
    k->error = PETSC_SUCCESS;
    PetscCall(VecGetArrayRead(ksp->vec_rhs, &b));
    PetscCall(VecGetArray(ksp->vec_sol, &x));
    k->is_solving = true;
    const spt_status status = spt_solver_solve(k->solver, b, ksp->guess_zero ? NULL : x, x);
    k->is_solving = false;
    PetscCall(VecRestoreArray(ksp->vec_sol, &x));
    PetscCall(VecRestoreArrayRead(ksp->vec_rhs, &b));
    PetscCall(k->error);
    SPT_PETSC_TRY(status == SPT_ERROR_NOT_CONVERGED || status == SPT_ERROR_INVALID ? SPT_OK
                                                                                   : status);
    return ksp->reason == KSP_CONVERGED_ITERATING ? find_reason(ksp, status) : PETSC_SUCCESS;
}

static PetscErrorCode set_up(KSP ksp) {
    PetscMPIInt ranks = 0;
    PetscCallMPI(MPI_Comm_size(PetscObjectComm((PetscObject)ksp), &ranks));
    PetscCheck(ranks == 1, PetscObjectComm((PetscObject)ksp), PETSC_ERR_SUP,
               "sparsetune's KSP runs on one rank; on more, use one of PETSc's with "
               "-mat_seqaij_type sparsetune");
    return PETSC_SUCCESS;
}

static PetscErrorCode build_solution(KSP ksp, Vec place, Vec *solution) {
    PetscCheck(!((const krylov *)ksp->data)->is_solving, PETSC_COMM_SELF, PETSC_ERR_SUP,
               "sparsetune's KSP has no iterate to show until it ends; use -ksp_monitor, whose "
               "norms are already unpreconditioned");
    if (solution != NULL) {
        *solution = place != NULL ? place : ksp->vec_sol;
    }
    return place != NULL ? VecCopy(ksp->vec_sol, place) : PETSC_SUCCESS;
}

static PetscErrorCode set_from_options(KSP ksp, spt_petsc_option_items PetscOptionsObject) {
    recipe *r = &((krylov *)ksp->data)->wanted;
    PetscOptionsHeadBegin(PetscOptionsObject, "sparsetune options");
    PetscCall(PetscOptionsEList("-ksp_sparsetune_type", "The method", NULL, methods,
                                PETSC_STATIC_ARRAY_LENGTH(methods), methods[r->method], &r->method,
                                NULL));
    PetscCall(PetscOptionsInt("-ksp_sparsetune_restart", "The iterations in a cycle of GMRES", NULL,
                              r->restart, &r->restart, NULL));
    PetscOptionsHeadEnd();
    return PETSC_SUCCESS;
}

static PetscErrorCode view(KSP ksp, PetscViewer viewer) {
    const krylov *k = ksp->data;
    const char *product = k->solver != NULL && !k->made.is_matrix_free
                              ? spt_solver_last_report(k->solver)->product
                              : "MatMult";
    PetscBool is_text = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    return is_text ? PetscViewerASCIIPrintf(viewer, "  method: %s, products by %s\n",
                                            methods[k->wanted.method], product)
                   : PETSC_SUCCESS;
}

static PetscErrorCode destroy(KSP ksp) {
    PetscCall(reset(ksp));
    return PetscFree(ksp->data);
}

static PetscErrorCode create(KSP ksp) {
    krylov *k = NULL;
    PetscCall(PetscNew(&k));
    k->wanted = (recipe){.method = SPT_GMRES, .restart = 30};
    ksp->data = k;
    ksp->ops->setfromoptions = set_from_options;
    ksp->ops->setup = set_up;
    ksp->ops->solve = solve;
    ksp->ops->buildsolution = build_solution;
    ksp->ops->buildresidual = KSPBuildResidualDefault;
    ksp->ops->view = view;
    ksp->ops->reset = reset;
    ksp->ops->destroy = destroy;
    /* The side changes nothing here, but PETSc removes a null space only on the left. */
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_LEFT, 3));
    PetscCall(KSPSetSupportedNorm(ksp, KSP_NORM_UNPRECONDITIONED, PC_RIGHT, 2));
    return KSPSetSupportedNorm(ksp, KSP_NORM_NONE, PC_LEFT, 1);
}

PetscErrorCode spt_petsc_register_ksp(void) { return KSPRegister(SPT_PETSC_NAME, create); }
