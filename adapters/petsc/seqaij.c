#include "adapters/petsc/seqaij.h"

#include <petsc/private/matimpl.h>
#include <petsctime.h>
#include <string.h>

#include "adapters/petsc/payback.h"
#include "adapters/petsc/product.h"

#define RETRIEVE_VALUES "MatRetrieveValues_C"

/* A plan is made for this many times the products that earned it. */
enum { EXPECTED_PER_CREDIT = 10 };

/* A plan for so few calls converts the matrix only if the profile names nothing cheaper. */
enum { PROBE_CALLS = 2 };

/* The products by A, or those by its transpose. */
typedef struct direction {
    spt_petsc_product product;
    spt_petsc_payback payback;
    int64_t calls;   /* with this pattern */
    bool is_current; /* there is a plan, and it has the matrix's values */
    bool is_left_to_petsc;
} direction;

/* It is composed with the matrix, and so goes with the arrays when PETSc swaps two headers. */
typedef struct record {
    direction directions[2];   /* by is_transposed */
    spt_petsc_pattern pattern; /* of the plans */
    uint64_t hash;             /* of the current plans' values */
    PetscObjectState state, nonzero_state;
    PetscObjectState parent_state, state_under_parent; /* at the parent's last product */
} record;

static struct _MatOps petsc_ops;
static PetscErrorCode (*petsc_retrieve_values)(Mat);

static PetscErrorCode forget_pattern(record *r) {
    for (int at = 0; at < 2; at++) {
        spt_petsc_count_end(&r->directions[at].payback);
        PetscCall(spt_petsc_product_free(&r->directions[at].product));
        r->directions[at] = (direction){0};
    }
    return spt_petsc_pattern_free(&r->pattern);
}

static void forget_values(record *r) {
    for (int at = 0; at < 2; at++) {
        spt_petsc_count_change(&r->directions[at].payback, r->directions[at].is_current);
        r->directions[at].is_current = false;
    }
}

#if PETSC_VERSION_LT(3, 23, 0)
#define PetscContainerSetCtxDestroy PetscContainerSetUserDestroy
static PetscErrorCode destroy_record(void *r) {
#elif PETSC_VERSION_LT(3, 25, 0)
static PetscErrorCode destroy_record(void **place) {
    record *r = *place;
#else
static PetscErrorCode destroy_record(void *place) {
    record *r = *(void **)place;
#endif
    PetscCall(forget_pattern(r));
    return PetscFree(r);
}

static PetscErrorCode attach_record(Mat a) {
    record *r = NULL;
    PetscContainer container = NULL;
    PetscCall(PetscNew(&r));
    PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
    PetscCall(PetscContainerSetPointer(container, r));
    PetscCall(PetscContainerSetCtxDestroy(container, destroy_record));
    PetscCall(PetscObjectCompose((PetscObject)a, SPT_PETSC_NAME, (PetscObject)container));
    return PetscContainerDestroy(&container);
}

/* NULL if the matrix is not ours, or has since become a factor or a subtype such as cuSPARSE's. */
static PetscErrorCode find_record(Mat a, record **r) {
    PetscObject container = NULL;
    *r = NULL;
    PetscCall(PetscObjectQuery((PetscObject)a, SPT_PETSC_NAME, &container));
    return container != NULL && spt_petsc_is_csr(a) && a->factortype == MAT_FACTOR_NONE
               ? PetscContainerGetPointer((PetscContainer)container, (void **)r)
               : PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_is_ours(Mat a, bool *is_ours) {
    record *r = NULL;
    PetscCall(find_record(a, &r));
    *is_ours = r != NULL;
    return PETSC_SUCCESS;
}

/* The hash is for programs that write to arrays which they share with PETSc, and tell nobody. */
static PetscErrorCode notice_changes(record *r, Mat a, const spt_csr *csr) {
    const bool has_current = r->directions[0].is_current || r->directions[1].is_current;
    if (r->state != ((PetscObject)a)->state ||
        (has_current && r->hash != spt_petsc_hash_values(csr, spt_petsc.check_values))) {
        forget_values(r);
    }
    if (r->nonzero_state != a->nonzerostate) {
        PetscCall(forget_pattern(r));
    }
    r->state = ((PetscObject)a)->state;
    r->nonzero_state = a->nonzerostate;
    return PETSC_SUCCESS;
}

static PetscErrorCode update(direction *d, const spt_csr *csr) {
    PetscLogDouble seconds = 0;
    PetscCall(PetscLogEventBegin(spt_petsc.update_event, 0, 0, 0, 0));
    PetscCall(PetscTimeSubtract(&seconds));
    SPT_PETSC_TRY(spt_plan_update_values(d->product.plan, csr->values, SPT_HOST));
    PetscCall(PetscTimeAdd(&seconds));
    PetscCall(PetscLogEventEnd(spt_petsc.update_event, 0, 0, 0, 0));
    spt_petsc_count_update(&d->payback, seconds);
    return PETSC_SUCCESS;
}

static PetscErrorCode plan(direction *d, const spt_csr *csr, bool is_transposed) {
    PetscCall(spt_petsc_product_make(&d->product, csr, is_transposed,
                                     EXPECTED_PER_CREDIT * d->payback.credit *
                                         (spt_petsc.plan_after < 0)));
    d->is_left_to_petsc = d->product.plan == NULL;
    return PETSC_SUCCESS;
}

/* Making a plan also dumps the matrix. */
static PetscErrorCode is_in_profile(const spt_csr *csr, bool is_transposed, bool *is_in) {
    spt_petsc_product probe = {0};
    PetscCall(spt_petsc_product_make(&probe, csr, is_transposed, PROBE_CALLS));
    *is_in = strcmp(spt_plan_source(probe.plan), "profile") == 0;
    return spt_petsc_product_free(&probe);
}

static PetscErrorCode is_due(const direction *d, const spt_csr *csr, bool is_transposed,
                             bool *due) {
    *due = false;
    if (d->is_current || d->is_left_to_petsc || csr->nnz == 0) {
        return PETSC_SUCCESS;
    }
    if (d->calls == 0 && (spt_petsc.has_profile || spt_petsc.dumps)) {
        PetscCall(is_in_profile(csr, is_transposed, due));
    }
    *due |= spt_petsc.plan_after >= 0 ? d->calls >= spt_petsc.plan_after
            : d->product.plan != NULL ? spt_petsc_update_pays(&d->payback)
                                      : spt_petsc_plan_pays(&d->payback, csr->nnz);
    return PETSC_SUCCESS;
}

/* Makes the direction's plan current, if that is worth it. */
static PetscErrorCode catch_up(record *r, const spt_csr *csr, bool is_transposed) {
    direction *d = &r->directions[is_transposed];
    bool due = false;
    PetscCall(is_due(d, csr, is_transposed, &due));
    if (due && r->pattern.row_ptr != NULL && !spt_petsc_pattern_matches(&r->pattern, csr)) {
        PetscCall(forget_pattern(r));
        PetscCall(is_due(d, csr, is_transposed, &due));
    }
    if (!due) {
        return PETSC_SUCCESS;
    }
    PetscCall(d->product.plan != NULL ? update(d, csr) : plan(d, csr, is_transposed));
    d->is_current = d->product.plan != NULL;
    r->hash = spt_petsc_hash_values(csr, spt_petsc.check_values);
    return d->is_current && r->pattern.row_ptr == NULL ? spt_petsc_pattern_keep(&r->pattern, csr)
                                                       : PETSC_SUCCESS;
}

static PetscErrorCode multiply_by_petsc(Mat a, bool is_transposed, Vec x, Vec y, Vec z) {
    if (y == NULL) {
        return (is_transposed ? petsc_ops.multtranspose : petsc_ops.mult)(a, x, z);
    }
    return (is_transposed ? petsc_ops.multtransposeadd : petsc_ops.multadd)(a, x, y, z);
}

static PetscErrorCode count_product(direction *d, double seconds) {
    d->calls++;
    (d->is_current ? spt_petsc_count_own_product : spt_petsc_count_petsc_product)(&d->payback,
                                                                                  seconds);
    if (d->is_current && spt_petsc.plan_after < 0 && spt_petsc_plan_is_slower(&d->payback)) {
        d->is_current = false;
        d->is_left_to_petsc = true;
        PetscCall(spt_petsc_product_free(&d->product));
    }
    return PETSC_SUCCESS;
}

/* z = op(A) x + y, where y may be NULL. */
static PetscErrorCode multiply(Mat a, bool is_transposed, Vec x, Vec y, Vec z) {
    record *r = NULL;
    PetscCall(find_record(a, &r));
    if (r == NULL || !a->assembled) {
        return multiply_by_petsc(a, is_transposed, x, y, z);
    }
    direction *d = &r->directions[is_transposed];
    spt_csr csr;
    PetscLogDouble seconds = 0;
    PetscCall(spt_petsc_csr_of(a, &csr));
    PetscCall(notice_changes(r, a, &csr));
    PetscCall(catch_up(r, &csr, is_transposed));
    PetscCall(PetscTimeSubtract(&seconds));
    PetscCall(d->is_current ? spt_petsc_product_apply(&d->product, x, y, z)
                            : multiply_by_petsc(a, is_transposed, x, y, z));
    PetscCall(PetscTimeAdd(&seconds));
    return count_product(d, seconds);
}

static PetscErrorCode mult(Mat a, Vec x, Vec z) { return multiply(a, false, x, NULL, z); }

static PetscErrorCode mult_add(Mat a, Vec x, Vec y, Vec z) { return multiply(a, false, x, y, z); }

static PetscErrorCode mult_transpose(Mat a, Vec x, Vec z) { return multiply(a, true, x, NULL, z); }

static PetscErrorCode mult_transpose_add(Mat a, Vec x, Vec y, Vec z) {
    return multiply(a, true, x, y, z);
}

/* MatRetrieveValues raises no state. Raising it here would set preconditioners up again. */
static PetscErrorCode retrieve_values(Mat a) {
    record *r = NULL;
    PetscCall(find_record(a, &r));
    if (r != NULL) {
        r->state = -1;
    }
    return petsc_retrieve_values(a);
}

PetscErrorCode spt_petsc_follow_parent(Mat block, PetscObjectState parent_state) {
    record *r = NULL;
    PetscCall(find_record(block, &r));
    if (r != NULL) {
        const PetscObjectState state = ((PetscObject)block)->state;
        if (r->parent_state != parent_state && r->state_under_parent == state) {
            r->state = -1;
        }
        r->parent_state = parent_state;
        r->state_under_parent = state;
    }
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_view_plans(Mat a, const char *title, PetscViewer viewer) {
    record *r = NULL;
    bool wants_summary = false;
    PetscCall(find_record(a, &r));
    PetscCall(spt_petsc_wants_summary(viewer, &wants_summary));
    for (int at = 0; r != NULL && wants_summary && at < 2; at++) {
        const direction *d = &r->directions[at];
        const spt_plan *made = d->product.plan;
        if (at == 0 || d->calls > 0) {
            PetscCall(PetscViewerASCIIPrintf(
                viewer, "%s: %" PetscInt64_FMT " of %" PetscInt64_FMT " %sproducts, %s%s%s%s\n",
                title, (PetscInt64)d->payback.served, (PetscInt64)d->calls,
                at == 1 ? "transposed " : "", spt_plan_variant(made),
                made != NULL          ? " ("
                : d->is_left_to_petsc ? "left to PETSc"
                                      : "no plan yet",
                spt_plan_source(made), made != NULL ? ")" : ""));
        }
    }
    return PETSC_SUCCESS;
}

static PetscErrorCode view(Mat a, PetscViewer viewer) {
    PetscCall(petsc_ops.view(a, viewer));
    return spt_petsc_view_plans(a, SPT_PETSC_NAME, viewer);
}

/* From a new matrix, since a program may have replaced those of its own. Under the option, making
 * that one calls `convert` again. */
static PetscErrorCode learn_petsc_ops(void) {
    static bool has_begun;
    if (!has_begun) {
        has_begun = true;
        Mat plain = NULL;
        PetscCall(MatCreate(PETSC_COMM_SELF, &plain));
        PetscCall(MatSetType(plain, MATSEQAIJ));
        petsc_ops = *plain->ops;
        PetscCall(
            PetscObjectQueryFunction((PetscObject)plain, RETRIEVE_VALUES, &petsc_retrieve_values));
        PetscCall(MatDestroy(&plain));
    }
    return PETSC_SUCCESS;
}

#define REPLACE(a, op, own) ((a)->ops->op = (a)->ops->op == petsc_ops.op ? (own) : (a)->ops->op)

/* MatSeqAIJSetType converts in place. */
static PetscErrorCode convert(Mat a, PETSC_UNUSED MatType type, PETSC_UNUSED MatReuse reuse,
                              PETSC_UNUSED Mat *converted) {
    PetscCall(learn_petsc_ops());
    if (petsc_ops.mult == NULL || !spt_petsc_is_csr(a)) {
        return PETSC_SUCCESS;
    }
    REPLACE(a, mult, mult);
    REPLACE(a, multadd, mult_add);
    REPLACE(a, multtranspose, mult_transpose);
    REPLACE(a, multtransposeadd, mult_transpose_add);
    REPLACE(a, view, view);
    PetscCall(PetscObjectComposeFunction((PetscObject)a, RETRIEVE_VALUES, retrieve_values));
    return attach_record(a);
}

PetscErrorCode spt_petsc_register_seqaij(void) {
    return MatSeqAIJRegister(SPT_PETSC_NAME, convert);
}
