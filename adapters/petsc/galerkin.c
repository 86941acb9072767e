#include "adapters/petsc/galerkin.h"

static spt_spgemm_options options_after(int64_t bytes_taken) {
    spt_spgemm_options options = SPT_SPGEMM_OPTIONS_INIT;
    options.expected_calls = 1; /* nothing says that more will come, and lists take much memory */
    if (spt_petsc.ptap_bytes > 0) {
        options.memory_limit = PetscMax(spt_petsc.ptap_bytes - bytes_taken, 1);
    }
    return options;
}

static PetscErrorCode read_pattern(const spt_spgemm *product, spt_petsc_pattern *pattern) {
    SPT_PETSC_TRY(spt_spgemm_size(product, &pattern->rows, &pattern->cols, &pattern->nnz));
    PetscCall(PetscMalloc2(pattern->rows + 1, &pattern->row_ptr, pattern->nnz, &pattern->col_idx));
    SPT_PETSC_TRY(spt_spgemm_read_pattern(product, pattern->row_ptr, pattern->col_idx,
                                          SPT_PETSC_INDEX_TYPE, 0, SPT_HOST));
    return PETSC_SUCCESS;
}

/* P^T (A P), once A P has had its symbolic phase. */
static PetscErrorCode make_second_step(spt_petsc_galerkin *galerkin, Mat p, spt_status *status) {
    Mat transpose = NULL;
    spt_csr left;
    spt_petsc_pattern ap = {0};
    PetscCall(MatTranspose(p, MAT_INITIAL_MATRIX, &transpose));
    PetscCall(spt_petsc_csr_of(transpose, &left));
    PetscCall(read_pattern(galerkin->ap, &ap));
    const spt_csr right = spt_petsc_pattern_csr(&ap);
    PetscCall(PetscMalloc1(right.nnz, &galerkin->ap_values));
    const spt_spgemm_options options =
        options_after(spt_spgemm_bytes(galerkin->ap) + right.nnz * (int64_t)sizeof(PetscScalar));
    *status = spt_spgemm_create(&galerkin->product, spt_petsc.context, &left, &right, &options);
    PetscCall(spt_petsc_pattern_free(&ap));
    return MatDestroy(&transpose);
}

/* On the host the library borrows the copies of the patterns, since PETSc's own arrays may change.
 */
static PetscErrorCode analyse(spt_petsc_galerkin *galerkin, Mat a, Mat p, spt_status *status) {
    spt_csr csr[2];
    PetscCall(spt_petsc_csr_of(a, &csr[0]));
    PetscCall(spt_petsc_csr_of(p, &csr[1]));
    PetscCall(spt_petsc_pattern_keep(&galerkin->a, a, &csr[0]));
    PetscCall(spt_petsc_pattern_keep(&galerkin->p, p, &csr[1]));
    galerkin->location = csr[0].location;
    spt_context *context = NULL;
    PetscCall(spt_petsc_context(galerkin->location, &context));
    spt_spgemm_options options = options_after(0);
    if (galerkin->location == SPT_HOST) {
        csr[0] = spt_petsc_pattern_csr(&galerkin->a);
        csr[1] = spt_petsc_pattern_csr(&galerkin->p);
        options =
            options_after((csr[0].nnz + csr[1].nnz + 2 * csr[0].rows) * (int64_t)sizeof(PetscInt));
        options.borrow = 1;
    }
    if (!PetscDefined(USE_COMPLEX)) {
        *status =
            spt_spgemm_create_galerkin(&galerkin->product, context, &csr[0], &csr[1], &options);
        return PETSC_SUCCESS;
    }
    *status = spt_spgemm_create(&galerkin->ap, spt_petsc.context, &csr[0], &csr[1], &options);
    return *status == SPT_OK ? make_second_step(galerkin, p, status) : PETSC_SUCCESS;
}

bool spt_petsc_galerkin_takes(Mat a, Mat p) {
    const bool are_on_gpu =
        spt_petsc_mat_location(a) == SPT_DEVICE && spt_petsc_mat_location(p) == SPT_DEVICE;
    return spt_petsc_is_assembled_csr(a) && spt_petsc_is_assembled_csr(p) &&
           (are_on_gpu ? !PetscDefined(USE_COMPLEX)
                       : !spt_petsc_is_cusparse(a) && !spt_petsc_is_cusparse(p));
}

PetscErrorCode spt_petsc_galerkin_make(spt_petsc_galerkin *galerkin, Mat a, Mat p) {
    spt_status status = SPT_OK;
    PetscCall(spt_petsc_galerkin_free(galerkin));
    if (!spt_petsc_galerkin_takes(a, p)) {
        return PETSC_SUCCESS;
    }
    PetscCall(PetscLogEventBegin(spt_petsc.symbolic_event, 0, 0, 0, 0));
    PetscCall(analyse(galerkin, a, p, &status));
    PetscCall(PetscLogEventEnd(spt_petsc.symbolic_event, 0, 0, 0, 0));
    if (status != SPT_OK) {
        PetscCall(PetscInfo(NULL, "sparsetune leaves P^T A P to PETSc: %s\n", spt_last_error()));
        return spt_petsc_galerkin_free(galerkin);
    }
    return read_pattern(galerkin->product, &galerkin->c);
}

PetscErrorCode spt_petsc_galerkin_fits(spt_petsc_galerkin *galerkin, Mat a, Mat p, bool *fits) {
    PetscCall(spt_petsc_has_pattern(a, galerkin->location, &galerkin->a, fits));
    return *fits ? spt_petsc_has_pattern(p, galerkin->location, &galerkin->p, fits) : PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_galerkin_compute(const spt_petsc_galerkin *galerkin, Mat a, Mat p,
                                          PetscScalar *values) {
    Mat transpose = NULL;
    spt_csr left;
    spt_csr right;
    spt_context *context = NULL;
    PetscCall(spt_petsc_csr_of(a, &left));
    PetscCall(spt_petsc_csr_of(p, &right));
    PetscCall(spt_petsc_context(galerkin->location, &context));
    PetscCall(spt_petsc_event_begin(spt_petsc.numeric_event, galerkin->location));
    if (galerkin->ap != NULL) {
        SPT_PETSC_TRY(
            spt_spgemm_compute(galerkin->ap, left.values, right.values, galerkin->ap_values));
        PetscCall(MatTranspose(p, MAT_INITIAL_MATRIX, &transpose));
        PetscCall(spt_petsc_csr_of(transpose, &left));
        right.values = galerkin->ap_values;
    }
    SPT_PETSC_TRY(spt_spgemm_compute(galerkin->product, left.values, right.values, values));
    PetscCall(MatDestroy(&transpose));
    return spt_petsc_event_end(spt_petsc.numeric_event, galerkin->location, 0);
}

PetscErrorCode spt_petsc_galerkin_free(spt_petsc_galerkin *galerkin) {
    spt_spgemm_destroy(galerkin->product);
    spt_spgemm_destroy(galerkin->ap);
    galerkin->product = galerkin->ap = NULL;
    PetscCall(spt_petsc_pattern_free(&galerkin->a));
    PetscCall(spt_petsc_pattern_free(&galerkin->p));
    PetscCall(spt_petsc_pattern_free(&galerkin->c));
    return PetscFree(galerkin->ap_values);
}
