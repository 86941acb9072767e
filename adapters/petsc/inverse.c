#include "adapters/petsc/inverse.h"

#include <math.h>
#include <petsc/private/matimpl.h>

static void drop_plans(spt_petsc_inverse *inverse) {
    for (int at = 0; at < 2; at++) {
        spt_plan_destroy(inverse->plans[at]);
        inverse->plans[at] = NULL;
    }
}

static spt_status make_or_update(spt_petsc_inverse *inverse, spt_context *context,
                                 const spt_csr *csr, bool is_transposed) {
    spt_plan **plan = &inverse->plans[is_transposed];
    spt_options options = SPT_OPTIONS_INIT;
    options.transpose = is_transposed ? SPT_TRANSPOSE : SPT_NO_TRANSPOSE;
    options.symmetry = inverse->is_hermitian ? SPT_HERMITIAN : SPT_GENERAL;
    if (*plan != NULL) {
        return spt_plan_update_values(*plan, csr->values, csr->location);
    }
    return inverse->name[0] != '\0'
               ? spt_plan_create_preconditioner(plan, context, csr, inverse->name, &options)
               : spt_plan_create_inverse(plan, context, csr, &inverse->factors, &options);
}

static PetscErrorCode take_values(spt_petsc_inverse *inverse, bool is_transposed,
                                  spt_status *status) {
    Mat copy = NULL;
    spt_csr csr;
    spt_context *context = NULL;
    if (!spt_petsc_is_csr(inverse->matrix)) {
        PetscCall(MatConvert(inverse->matrix, MATSEQAIJ, MAT_INITIAL_MATRIX, &copy));
    }
    Mat a = copy != NULL ? copy : inverse->matrix;
    PetscCall(spt_petsc_csr_of(a, &csr));
    if (!spt_petsc_pattern_matches(&inverse->pattern, a, &csr)) {
        drop_plans(inverse);
        PetscCall(spt_petsc_pattern_keep(&inverse->pattern, a, &csr));
    }
    inverse->location = csr.location;
    PetscCall(spt_petsc_context(csr.location, &context));
    const PetscLogEvent event =
        inverse->plans[is_transposed] != NULL ? spt_petsc.update_event : spt_petsc.plan_event;
    PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
    *status = make_or_update(inverse, context, &csr, is_transposed);
    PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
    return MatDestroy(&copy);
}

PetscErrorCode spt_petsc_inverse_set_up(spt_petsc_inverse *inverse, Mat a, bool *succeeded) {
    spt_status status = SPT_OK;
    PetscCall(PetscObjectReference((PetscObject)a));
    PetscCall(MatDestroy(&inverse->matrix));
    inverse->matrix = a;
    inverse->state = ((PetscObject)a)->state;
    PetscCall(take_values(inverse, false, &status));
    if (status == SPT_OK && inverse->plans[true] != NULL) {
        PetscCall(take_values(inverse, true, &status));
    }
    *succeeded = status == SPT_OK;
    if (!*succeeded) {
        drop_plans(inverse);
    }
    SPT_PETSC_TRY(status == SPT_ERROR_INVALID || status == SPT_ERROR_DECLINED ? SPT_OK : status);
    return PETSC_SUCCESS;
}

static PetscErrorCode make_transposed(spt_petsc_inverse *inverse) {
    spt_status status = SPT_OK;
    PetscCheck(inverse->state == ((PetscObject)inverse->matrix)->state, PETSC_COMM_SELF,
               PETSC_ERR_ARG_WRONGSTATE,
               "sparsetune: the matrix has changed between the preconditioner's set-up and its "
               "first transposed solve; set it up again");
    PetscCall(take_values(inverse, true, &status));
    SPT_PETSC_TRY(status);
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_inverse_apply(spt_petsc_inverse *inverse, bool is_transposed, Vec b,
                                       Vec x) {
    const PetscScalar one = 1;
    const PetscScalar infinity = INFINITY;
    const spt_vectors shape = SPT_VECTORS_INIT(SPT_PETSC_VALUE_TYPE, inverse->pattern.rows);
    spt_context *context = NULL;
    PetscScalar *input = NULL;
    PetscScalar *output = NULL;
    if (inverse->plans[false] != NULL && inverse->plans[is_transposed] == NULL) {
        PetscCall(make_transposed(inverse));
    }
    spt_plan *plan = inverse->plans[is_transposed];
    const spt_location location = inverse->location;
    PetscCall(spt_petsc_context(location, &context));
    PetscCall(spt_petsc_get_array(b, location, SPT_PETSC_READ, &input));
    PetscCall(spt_petsc_get_array(x, location, SPT_PETSC_WRITE, &output));
    PetscCall(spt_petsc_event_begin(spt_petsc.solve_event, location));
    SPT_PETSC_TRY(plan != NULL
                      ? spt_plan_solve(plan, &one, input, output)
                      : spt_vec_fill(context, &shape, 0, shape.length - 1, 0, &infinity, output));
    PetscCall(spt_petsc_event_end(spt_petsc.solve_event, location, 0));
    PetscCall(spt_petsc_restore_array(x, location, SPT_PETSC_WRITE, &output));
    return spt_petsc_restore_array(b, location, SPT_PETSC_READ, &input);
}

PetscErrorCode spt_petsc_inverse_reset(spt_petsc_inverse *inverse) {
    drop_plans(inverse);
    PetscCall(spt_petsc_pattern_free(&inverse->pattern));
    return MatDestroy(&inverse->matrix);
}
