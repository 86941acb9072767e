#include "adapters/petsc/ksp.h"

#include <float.h>
#include <petsc/private/kspimpl.h>
#include <string.h>

#include "adapters/petsc/csr.h"
#include "adapters/petsc/pc.h"

static const char *const methods[] = {
    [SPT_CG] = "cg", [SPT_BICGSTAB] = "bicgstab", [SPT_GMRES] = "gmres"};

/* What a solver is made for, apart from its matrix. */
typedef struct recipe {
    PetscInt method, restart;
    PetscInt rows;
    spt_location location;
    char preconditioner[256]; /* empty: it applies the PC through PETSc */
    bool is_matrix_free;      /* it multiplies through PETSc */
} recipe;

typedef struct krylov {
    recipe wanted, made;
    spt_solver *solver;
    spt_petsc_pattern pattern;
    uint64_t hash;        /* of the solver's values */
    Vec input, output;    /* without arrays: callbacks place the solver's in them */
    PetscErrorCode error; /* a callback's */
    bool has_reused_pc;
    bool is_solving;
} krylov;

static PetscErrorCode apply(KSP ksp, bool preconditions, const void *x, void *y) {
    const krylov *k = ksp->data;
    Mat a = NULL;
    PetscCall(PCGetOperators(ksp->pc, &a, NULL));
    PetscCall(spt_petsc_lend_array(k->input, k->made.location, x));
    PetscCall(spt_petsc_lend_array(k->output, k->made.location, y));
    PetscCall(preconditions ? KSP_PCApply(ksp, k->input, k->output)
                            : KSP_MatMult(ksp, a, k->input, k->output));
    PetscCall(spt_petsc_lend_array(k->output, k->made.location, NULL));
    return spt_petsc_lend_array(k->input, k->made.location, NULL);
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

static PetscErrorCode make_solver(KSP ksp, Mat a, const spt_csr *csr, spt_status *status) {
    krylov *k = ksp->data;
    const recipe r = k->made = k->wanted;
    const bool is_named = r.preconditioner[0] != '\0';
    spt_context *context = NULL;
    spt_solver_options settings = SPT_SOLVER_OPTIONS_INIT;
    settings.method = (spt_method)r.method;
    settings.restart = r.method == SPT_GMRES ? (int)PetscClipInterval(r.restart, -1, INT_MAX) : 0;
    settings.preconditioner = is_named ? r.preconditioner : NULL;
    settings.precondition = is_named ? NULL : precondition;
    settings.monitor = monitor;
    settings.precondition_user = settings.monitor_user = ksp;
    spt_options options = SPT_OPTIONS_INIT;
    options.expected_calls = SPT_PETSC_EXPECTED_PRODUCTS;
    options.variant = spt_petsc.variant[0] != '\0' ? spt_petsc.variant : NULL;
    PetscCall(reset(ksp));
    if (r.is_matrix_free || !is_named) {
        MPI_Comm comm = PetscObjectComm((PetscObject)ksp);
        PetscCall(spt_petsc_create_empty_vec(comm, r.location, r.rows, &k->input));
        PetscCall(spt_petsc_create_empty_vec(comm, r.location, r.rows, &k->output));
    }
    PetscCall(spt_petsc_context(r.location, &context));
    PetscCall(PetscLogEventBegin(spt_petsc.plan_event, 0, 0, 0, 0));
    *status = r.is_matrix_free
                  ? spt_solver_create_matrix_free(&k->solver, context, r.rows, SPT_PETSC_VALUE_TYPE,
                                                  multiply, ksp, &settings)
                  : spt_solver_create(&k->solver, context, csr, &settings, &options);
    PetscCall(PetscLogEventEnd(spt_petsc.plan_event, 0, 0, 0, 0));
    return r.is_matrix_free ? PETSC_SUCCESS : spt_petsc_pattern_keep(&k->pattern, a, csr);
}

static bool are_alike(const recipe *a, const recipe *b) {
    return a->method == b->method && a->restart == b->restart && a->rows == b->rows &&
           a->location == b->location && a->is_matrix_free == b->is_matrix_free &&
           strcmp(a->preconditioner, b->preconditioner) == 0;
}

/* The solver's own preconditioner is made from A, and follows it. NULL if that will not do. A
 * program that keeps a PC for some solves gets no new solver each time that it starts or stops. */
static PetscErrorCode name_preconditioner(KSP ksp, bool is_matrix_free, const char **name) {
    krylov *k = ksp->data;
    Mat a = NULL;
    Mat p = NULL;
    MatNullSpace null_space = NULL; /* KSP_PCApply removes it */
    PetscBool reuses = PETSC_FALSE;
    PetscCall(PCGetOperators(ksp->pc, &a, &p));
    PetscCall(MatGetNullSpace(a, &null_space));
    PetscCall(PCGetReusePreconditioner(ksp->pc, &reuses));
    PetscCall(spt_petsc_pc_name(ksp->pc, name));
    k->has_reused_pc |= reuses;
    const bool is_none = *name != NULL && strcmp(*name, "none") == 0;
    if (null_space != NULL || (!is_none && (is_matrix_free || a != p || k->has_reused_pc))) {
        *name = NULL;
    }
    return PETSC_SUCCESS;
}

/* It runs where the matrix is, or else where the vectors are. */
static PetscErrorCode choose_recipe(KSP ksp, Mat a) {
    recipe *r = &((krylov *)ksp->data)->wanted;
    const char *name = NULL;
    const bool has_gpu_vectors = spt_petsc_vec_location(ksp->vec_rhs) == SPT_DEVICE &&
                                 spt_petsc_vec_location(ksp->vec_sol) == SPT_DEVICE;
    const bool has_host_csr = spt_petsc_is_csr(a) && spt_petsc_mat_location(a) == SPT_HOST;
    r->location = has_gpu_vectors && !has_host_csr ? SPT_DEVICE : SPT_HOST;
    r->is_matrix_free =
        !spt_petsc_is_csr(a) || spt_petsc_mat_location(a) != r->location || ksp->transpose_solve;
    PetscCall(VecGetLocalSize(ksp->vec_rhs, &r->rows));
    PetscCall(name_preconditioner(ksp, r->is_matrix_free, &name));
    return PetscStrncpy(r->preconditioner, name != NULL ? name : "", sizeof r->preconditioner);
}

/* On the host a solve can afford to read the whole matrix, and so trusts no state. */
static PetscErrorCode make_or_update(KSP ksp, Mat a, spt_status *status) {
    krylov *k = ksp->data;
    spt_csr csr = {0};
    uint64_t hash = 0;
    if (!k->wanted.is_matrix_free) {
        PetscCall(spt_petsc_csr_of(a, &csr));
        PetscCall(spt_petsc_hash_values(a, &csr, csr.location == SPT_HOST || spt_petsc.check_values,
                                        &hash));
    }
    if (k->solver == NULL || !are_alike(&k->wanted, &k->made) ||
        !(k->made.is_matrix_free || spt_petsc_pattern_matches(&k->pattern, a, &csr))) {
        PetscCall(make_solver(ksp, a, &csr, status));
    } else if (!k->made.is_matrix_free && hash != k->hash) {
        PetscCall(PetscLogEventBegin(spt_petsc.update_event, 0, 0, 0, 0));
        *status = spt_solver_update_values(k->solver, csr.values, csr.location);
        PetscCall(PetscLogEventEnd(spt_petsc.update_event, 0, 0, 0, 0));
    }
    k->hash = hash;
    return PETSC_SUCCESS;
}

/* The KSP's own test stops the solver, through the monitor. A GPU has by then been given more
 * iterations, and runs them unless it knows the tolerance. So where the test is the usual one, it
 * gets a tolerance just under the KSP's. One of 0 would mean fixed work. */
static PetscErrorCode set_tolerances(KSP ksp) {
    double rtol = 0;
    double atol = 0;
#if SPT_PETSC_CUDA
    const double just_under = 0.999;
    const KSPConvergedDefaultCtx *test = ksp->cnvP;
    if (ksp->converged == KSPConvergedDefault && ksp->normtype != KSP_NORM_NONE &&
        ksp->min_it == 0 && ksp->chknorm < 0 && !test->initialrtol && !test->mininitialrtol) {
        rtol = just_under * ksp->rtol;
        atol = just_under * ksp->abstol;
    }
#endif
    SPT_PETSC_TRY(spt_solver_set_tolerances(((krylov *)ksp->data)->solver, PetscMax(rtol, DBL_MIN),
                                            atol, (int)PetscMin(ksp->max_it, INT_MAX)));
    return PETSC_SUCCESS;
}

/* If the solver's own preconditioner breaks down, the PC gets to report that in PETSc's way. */
static PetscErrorCode prepare_solver(KSP ksp) {
    krylov *k = ksp->data;
    Mat a = NULL;
    spt_context *context = NULL;
    spt_status status = SPT_OK;
    PetscCall(PCGetOperators(ksp->pc, &a, NULL));
    PetscCall(choose_recipe(ksp, a));
    PetscCall(spt_petsc_context(k->wanted.location, &context));
    PetscCall(make_or_update(ksp, a, &status));
    if ((status == SPT_ERROR_INVALID || status == SPT_ERROR_DECLINED) &&
        k->wanted.preconditioner[0] != '\0') {
        k->wanted.preconditioner[0] = '\0';
        PetscCall(make_or_update(ksp, a, &status));
    }
    PetscCall(status != SPT_OK ? reset(ksp) : PETSC_SUCCESS);
    SPT_PETSC_TRY(status);
    return set_tolerances(ksp);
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
    PetscScalar *b = NULL;
    PetscScalar *x = NULL;
    PetscCall(prepare_solver(ksp));
    ksp->its = 0;
    ksp->rnorm = 0;
    ksp->reason = KSP_CONVERGED_ITERATING;
    k->error = PETSC_SUCCESS;
    PetscCall(spt_petsc_get_array(ksp->vec_rhs, k->made.location, SPT_PETSC_READ, &b));
    PetscCall(spt_petsc_get_array(ksp->vec_sol, k->made.location, SPT_PETSC_MODIFY, &x));
    k->is_solving = true;
    const spt_status status = spt_solver_solve(k->solver, b, ksp->guess_zero ? NULL : x, x);
    k->is_solving = false;
    PetscCall(spt_petsc_restore_array(ksp->vec_sol, k->made.location, SPT_PETSC_MODIFY, &x));
    PetscCall(spt_petsc_restore_array(ksp->vec_rhs, k->made.location, SPT_PETSC_READ, &b));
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
    Mat a = NULL;
    const char *name = NULL;
    PetscCall(PCGetOperators(ksp->pc, &a, NULL));
    PetscCall(name_preconditioner(ksp, !spt_petsc_is_csr(a), &name));
    spt_petsc_pc_defer(ksp->pc, name != NULL);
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
    const spt_solver_report *report = spt_solver_last_report(k->solver);
    const char *product = report != NULL && !k->made.is_matrix_free ? report->product : "MatMult";
    const char *preconditioner =
        report != NULL && k->made.preconditioner[0] != '\0' ? report->preconditioner : "PCApply";
    PetscBool is_text = PETSC_FALSE;
    PetscCall(PetscObjectTypeCompare((PetscObject)viewer, PETSCVIEWERASCII, &is_text));
    return is_text ? PetscViewerASCIIPrintf(viewer,
                                            "  method: %s, products by %s, preconditioned by %s\n",
                                            methods[k->wanted.method], product, preconditioner)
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
    ksp->setupnewmatrix = PETSC_TRUE;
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
