#include "adapters/petsc/inverse.h"

#include <math.h>
#include <petsc/private/matimpl.h>

static void drop_plans(spt_petsc_inverse *inverse) {
    for (int at = 0; at < 2; at++) {
        spt_plan_destroy(inverse->plans[at]);
        inverse->plans[at] = NULL;
    }
}

static spt_status make_or_update(spt_petsc_inverse *inverse, const spt_csr *csr,
                                 bool is_transposed) {
    spt_plan **plan = &inverse->plans[is_transposed];
    spt_options options = SPT_OPTIONS_INIT;
    options.transpose = is_transposed ? SPT_TRANSPOSE : SPT_NO_TRANSPOSE;
    options.symmetry = inverse->is_hermitian ? SPT_HERMITIAN : SPT_GENERAL;
    if (*plan != NULL) {
        return spt_plan_update_values(*plan, csr->values, SPT_HOST);
    }
    return inverse->name[0] != '\0'
               ? spt_plan_create_preconditioner(plan, spt_petsc.context, csr, inverse->name,
                                                &options)
               : spt_plan_create_inverse(plan, spt_petsc.context, csr, &inverse->factors, &options);
}

static PetscErrorCode take_values(spt_petsc_inverse *inverse, bool is_transposed,
                                  spt_status *status) {
    Mat copy = NULL;
    spt_csr csr;
    if (!spt_petsc_is_csr(inverse->matrix)) {
        PetscCall(MatConvert(inverse->matrix, MATSEQAIJ, MAT_INITIAL_MATRIX, &copy));
    }
    PetscCall(spt_petsc_csr_of(copy != NULL ? copy : inverse->matrix, &csr));
    if (!spt_petsc_pattern_matches(&inverse->pattern, &csr)) {
        drop_plans(inverse);
        PetscCall(spt_petsc_pattern_keep(&inverse->pattern, &csr));
    }
    const PetscLogEvent event =
        inverse->plans[is_transposed] != NULL ? spt_petsc.update_event : spt_petsc.plan_event;
    PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
    *status = make_or_update(inverse, &csr, is_transposed);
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
    const PetscScalar *input = NULL;
    PetscScalar *output = NULL;
    if (inverse->plans[false] != NULL && inverse->plans[is_transposed] == NULL) {
        PetscCall(make_transposed(inverse));
    }
    spt_plan *plan = inverse->plans[is_transposed];
    PetscCall(PetscLogEventBegin(spt_petsc.solve_event, 0, 0, 0, 0));
    PetscCall(VecGetArrayRead(b, &input));
    PetscCall(VecGetArrayWrite(x, &output));
    SPT_PETSC_TRY(plan != NULL ? spt_plan_solve(plan, &one, input, output) : SPT_OK);
    for (int64_t row = 0; plan == NULL && row < inverse->pattern.rows; row++) {
        output[row] = INFINITY;
    }
    PetscCall(VecRestoreArrayWrite(x, &output));
    PetscCall(VecRestoreArrayRead(b, &input));
    PetscCall(PetscLogEventEnd(spt_petsc.solve_event, 0, 0, 0, 0));
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_inverse_reset(spt_petsc_inverse *inverse) {
    drop_plans(inverse);
    PetscCall(spt_petsc_pattern_free(&inverse->pattern));
    return MatDestroy(&inverse->matrix);
}
