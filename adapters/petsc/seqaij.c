#include "adapters/petsc/seqaij.h"

#include <petsc/private/matimpl.h>
#include <petsctime.h>
#include <string.h>

#include "adapters/petsc/payback.h"
#include "adapters/petsc/product.h"

#define RETRIEVE_VALUES "MatRetrieveValues_C"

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
    PetscInt plan_after;       /* negative: once it pays */
    spt_location location;
    uint64_t hash; /* of the current plans' values */
    PetscObjectState state, nonzero_state;
    PetscObjectState parent_state, state_under_parent; /* at the parent's last product */
} record;

static PetscErrorCode (*petsc_retrieve_values)(Mat);

static PetscErrorCode forget_pattern(record *r) {
    for (int at = 0; at < 2; at++) {
        if (r->plan_after < 0) {
            spt_petsc_count_end(&r->directions[at].payback);
        }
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
    r->plan_after = -1;
    PetscCall(PetscOptionsGetInt(NULL, NULL, "-sparsetune_plan_after", &r->plan_after, NULL));
    PetscCall(PetscContainerCreate(PETSC_COMM_SELF, &container));
    PetscCall(PetscContainerSetPointer(container, r));
    PetscCall(PetscContainerSetCtxDestroy(container, destroy_record));
    PetscCall(PetscObjectCompose((PetscObject)a, SPT_PETSC_NAME, (PetscObject)container));
    return PetscContainerDestroy(&container);
}

/* NULL if the matrix is not ours, or has since become a factor or another subtype. */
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
static PetscErrorCode notice_changes(record *r, Mat a, spt_csr *csr) {
    const bool has_changed = r->state != ((PetscObject)a)->state || spt_petsc_awaits_upload(a);
    uint64_t hash = r->hash;
    PetscCall(spt_petsc_csr_of(a, csr));
    if (r->directions[0].is_current || r->directions[1].is_current) {
        PetscCall(spt_petsc_hash_values(a, csr, spt_petsc.check_values, &hash));
    }
    if (has_changed || hash != r->hash) {
        forget_values(r);
    }
    if (r->nonzero_state != a->nonzerostate || r->location != csr->location) {
        PetscCall(forget_pattern(r));
    }
    r->state = ((PetscObject)a)->state;
    r->nonzero_state = a->nonzerostate;
    r->location = csr->location;
    return PETSC_SUCCESS;
}

static PetscErrorCode update(direction *d, const spt_csr *csr) {
    PetscLogDouble seconds = 0;
    spt_context *context = NULL;
    PetscCall(spt_petsc_context(csr->location, &context));
    PetscCall(spt_petsc_event_begin(spt_petsc.update_event, csr->location));
    PetscCall(PetscTimeSubtract(&seconds));
    SPT_PETSC_TRY(spt_plan_update_values(d->product.plan, csr->values, csr->location));
    PetscCall(PetscTimeAdd(&seconds));
    PetscCall(spt_petsc_event_end(spt_petsc.update_event, csr->location, 0));
    spt_petsc_count_update(&d->payback, seconds);
    return PETSC_SUCCESS;
}

static PetscErrorCode plan(record *r, Mat a, bool is_transposed) {
    direction *d = &r->directions[is_transposed];
    const int64_t expected_calls = r->plan_after < 0 ? SPT_PETSC_EXPECTED_PRODUCTS : 0;
    PetscLogDouble seconds = 0;
    PetscCall(PetscTimeSubtract(&seconds));
    PetscCall(spt_petsc_product_make(&d->product, a, is_transposed, expected_calls));
    PetscCall(PetscTimeAdd(&seconds));
    spt_petsc_count_plan(&d->payback, seconds);
    d->is_left_to_petsc = d->product.plan == NULL;
    return PETSC_SUCCESS;
}

/* Making a plan also dumps the matrix. */
static PetscErrorCode is_in_profile(Mat a, bool is_transposed, bool *is_in) {
    spt_petsc_product probe = {0};
    PetscCall(spt_petsc_product_make(&probe, a, is_transposed, PROBE_CALLS));
    *is_in = strcmp(spt_plan_source(probe.plan), "profile") == 0;
    return spt_petsc_product_free(&probe);
}

static PetscErrorCode is_due(record *r, Mat a, const spt_csr *csr, bool is_transposed, bool *due) {
    direction *d = &r->directions[is_transposed];
    *due = false;
    if (d->is_current || d->is_left_to_petsc || csr->nnz == 0) {
        return PETSC_SUCCESS;
    }
    if (d->calls == 0 && csr->location == SPT_DEVICE) {
        bool is_stencil = false; /* a transposed plan begins with a sort, whatever the matrix */
        PetscCall(is_transposed ? PETSC_SUCCESS : spt_petsc_is_stencil(a, &is_stencil));
        spt_petsc_assume_gpu(&d->payback, csr->nnz, is_stencil);
    }
    if (d->calls == 0 && (spt_petsc.has_profile || spt_petsc.dumps)) {
        PetscCall(is_in_profile(a, is_transposed, due));
    }
    *due |= r->plan_after >= 0        ? d->calls >= r->plan_after
            : d->product.plan != NULL ? spt_petsc_update_pays(&d->payback)
                                      : spt_petsc_plan_pays(&d->payback, csr->nnz);
    return PETSC_SUCCESS;
}

/* Makes the direction's plan current, if that is worth it. */
static PetscErrorCode catch_up(record *r, Mat a, const spt_csr *csr, bool is_transposed) {
    direction *d = &r->directions[is_transposed];
    bool due = false;
    PetscCall(is_due(r, a, csr, is_transposed, &due));
    if (due && spt_petsc_pattern_is_kept(&r->pattern) &&
        !spt_petsc_pattern_matches(&r->pattern, a, csr)) {
        PetscCall(forget_pattern(r));
        PetscCall(is_due(r, a, csr, is_transposed, &due));
    }
    if (!due) {
        return PETSC_SUCCESS;
    }
    PetscCall(d->product.plan != NULL ? update(d, csr) : plan(r, a, is_transposed));
    d->is_current = d->product.plan != NULL;
    PetscCall(spt_petsc_hash_values(a, csr, spt_petsc.check_values, &r->hash));
    return d->is_current && !spt_petsc_pattern_is_kept(&r->pattern)
               ? spt_petsc_pattern_keep(&r->pattern, a, csr)
               : PETSC_SUCCESS;
}

static PetscErrorCode multiply_by_petsc(Mat a, bool is_transposed, Vec x, Vec y, Vec z) {
    const struct _MatOps *ops = spt_petsc_ops_of(a);
    if (y == NULL) {
        return (is_transposed ? ops->multtranspose : ops->mult)(a, x, z);
    }
    return (is_transposed ? ops->multtransposeadd : ops->multadd)(a, x, y, z);
}

static PetscErrorCode count_product(const record *r, direction *d, double seconds) {
    d->calls++;
    (d->is_current ? spt_petsc_count_own_product : spt_petsc_count_petsc_product)(&d->payback,
                                                                                  seconds);
    if (d->is_current && r->plan_after < 0 && spt_petsc_plan_is_slower(&d->payback)) {
        d->is_current = false;
        d->is_left_to_petsc = true;
        PetscCall(spt_petsc_product_free(&d->product));
    }
    return PETSC_SUCCESS;
}

static bool is_within_reach(Mat a, Vec x) {
    return x == NULL || spt_petsc_mat_location(a) == SPT_HOST ||
           spt_petsc_vec_location(x) == SPT_DEVICE;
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
    PetscCall(notice_changes(r, a, &csr));
    if (!is_within_reach(a, x) || !is_within_reach(a, y) || !is_within_reach(a, z)) {
        return multiply_by_petsc(a, is_transposed, x, y, z);
    }
    PetscCall(catch_up(r, a, &csr, is_transposed));
    PetscCall(PetscTimeSubtract(&seconds));
    PetscCall(d->is_current ? spt_petsc_product_apply(&d->product, x, y, z)
                            : multiply_by_petsc(a, is_transposed, x, y, z));
    PetscCall(PetscTimeAdd(&seconds));
    return count_product(r, d, seconds);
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
    PetscCall(petsc_retrieve_values(a));
    spt_petsc_distrust_device(a);
    return PETSC_SUCCESS;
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
    PetscCall(spt_petsc.host_ops->view(a, viewer));
    return spt_petsc_view_plans(a, SPT_PETSC_NAME, viewer);
}

PetscErrorCode spt_petsc_replace_products(Mat a) {
    PetscObject container = NULL;
    PetscCall(PetscObjectQuery((PetscObject)a, SPT_PETSC_NAME, &container));
    if (container != NULL) {
        const struct _MatOps *ops = spt_petsc_ops_of(a);
        SPT_PETSC_REPLACE(a, ops, mult, mult);
        SPT_PETSC_REPLACE(a, ops, multadd, mult_add);
        SPT_PETSC_REPLACE(a, ops, multtranspose, mult_transpose);
        SPT_PETSC_REPLACE(a, ops, multtransposeadd, mult_transpose_add);
        SPT_PETSC_REPLACE(a, spt_petsc.host_ops, view, view);
    }
    return PETSC_SUCCESS;
}

/* MatSeqAIJSetType converts in place. */
static PetscErrorCode convert(Mat a, PETSC_UNUSED MatType type, PETSC_UNUSED MatReuse reuse,
                              PETSC_UNUSED Mat *converted) {
    PetscErrorCode (*retrieve)(Mat) = NULL;
    PetscCall(spt_petsc_learn_host_ops());
    if (!spt_petsc_is_csr(a)) {
        return PETSC_SUCCESS;
    }
    PetscCall(PetscObjectQueryFunction((PetscObject)a, RETRIEVE_VALUES, &retrieve));
    petsc_retrieve_values = retrieve != retrieve_values ? retrieve : petsc_retrieve_values;
    PetscCall(PetscObjectComposeFunction((PetscObject)a, RETRIEVE_VALUES, retrieve_values));
    PetscCall(attach_record(a));
    return spt_petsc_replace_products(a);
}

PetscErrorCode spt_petsc_register_seqaij(void) {
    return MatSeqAIJRegister(SPT_PETSC_NAME, convert);
}
