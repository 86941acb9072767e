#include "adapters/petsc/product.h"

static const PetscScalar one = 1;
static const PetscScalar zero = 0;

/* If at least half of the rows are empty, takes those out of `csr`, with a new `row_ptr`. */
static PetscErrorCode pack_rows(spt_petsc_product *product, spt_csr *csr, PetscInt **row_ptr) {
    const PetscInt *starts = csr->row_ptr;
    PetscInt count = 0;
    for (PetscInt row = 0; row < csr->rows; row++) {
        count += starts[row + 1] > starts[row];
    }
    if (count == 0 || count > csr->rows / 2) {
        return PETSC_SUCCESS;
    }
    PetscCall(PetscMalloc2(count, &product->rows, count, &product->packed));
    PetscCall(PetscCalloc1(count + 1, row_ptr));
    for (PetscInt row = 0; row < csr->rows; row++) {
        if (starts[row + 1] > starts[row]) {
            product->rows[product->row_count++] = row;
            (*row_ptr)[product->row_count] = starts[row + 1];
        }
    }
    csr->rows = count;
    csr->row_ptr = *row_ptr;
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_product_make(spt_petsc_product *product, const spt_csr *csr,
                                      bool is_transposed, int64_t expected_calls) {
    spt_options options = SPT_OPTIONS_INIT;
    options.expected_calls = expected_calls;
    options.transpose = is_transposed ? SPT_TRANSPOSE : SPT_NO_TRANSPOSE;
    options.variant = spt_petsc.variant[0] != '\0' ? spt_petsc.variant : NULL;
    spt_csr packed = *csr;
    PetscInt *row_ptr = NULL;
    PetscCall(spt_petsc_product_free(product));
    *product = (spt_petsc_product){.is_transposed = is_transposed, .nnz = csr->nnz};
    PetscCall(pack_rows(product, &packed, &row_ptr));
    PetscCall(PetscLogEventBegin(spt_petsc.plan_event, 0, 0, 0, 0));
    const spt_status status = spt_plan_create(&product->plan, spt_petsc.context, &packed, &options);
    PetscCall(PetscLogEventEnd(spt_petsc.plan_event, 0, 0, 0, 0));
    PetscCall(PetscFree(row_ptr));
    if (status == SPT_ERROR_MEMORY || status == SPT_ERROR_DECLINED) {
        PetscCall(PetscInfo(NULL, "sparsetune has no plan: %s\n", spt_last_error()));
        return spt_petsc_product_free(product);
    }
    SPT_PETSC_TRY(status);
    return PETSC_SUCCESS;
}

/* z += op(A) x */
static spt_status add_packed(const spt_petsc_product *product, const PetscScalar *x,
                             PetscScalar *z) {
    if (product->is_transposed) {
        for (PetscInt at = 0; at < product->row_count; at++) {
            product->packed[at] = x[product->rows[at]];
        }
        return spt_spmv(product->plan, &one, product->packed, &one, z);
    }
    const spt_status status = spt_spmv(product->plan, &one, x, &zero, product->packed);
    for (PetscInt at = 0; at < product->row_count; at++) {
        z[product->rows[at]] += product->packed[at];
    }
    return status;
}

/* The vectors may be a parallel matrix's, whose other ranks are in PETSc's product. So this uses
 * only their arrays, and no operation that could be collective. */
static PetscErrorCode multiply(const spt_petsc_product *product, const PetscScalar *x, Vec y, Vec z,
                               PetscScalar *sums) {
    PetscInt length = 0;
    PetscCall(VecGetLocalSize(z, &length));
    if (y != NULL && y != z) {
        const PetscScalar *terms = NULL;
        PetscCall(VecGetArrayRead(y, &terms));
        PetscCall(PetscArraycpy(sums, terms, length));
        PetscCall(VecRestoreArrayRead(y, &terms));
    } else if (y == NULL && product->rows != NULL) {
        PetscCall(PetscArrayzero(sums, length));
    }
    SPT_PETSC_TRY(product->rows != NULL
                      ? add_packed(product, x, sums)
                      : spt_spmv(product->plan, &one, x, y != NULL ? &one : &zero, sums));
    return PetscLogFlops(2.0 * (double)product->nnz -
                         (y != NULL ? 0 : (double)PetscMin(length, product->nnz)));
}

PetscErrorCode spt_petsc_product_apply(const spt_petsc_product *product, Vec x, Vec y, Vec z) {
    const PetscLogEvent event =
        product->is_transposed ? spt_petsc.transpose_event : spt_petsc.mult_event;
    const PetscScalar *input = NULL;
    PetscScalar *sums = NULL;
    PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
    PetscCall(VecGetArrayRead(x, &input));
    PetscCall(VecGetArray(z, &sums));
    PetscCall(multiply(product, input, y, z, sums));
    PetscCall(VecRestoreArray(z, &sums));
    PetscCall(VecRestoreArrayRead(x, &input));
    PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_product_free(spt_petsc_product *product) {
    spt_plan_destroy(product->plan);
    product->plan = NULL;
    return PetscFree2(product->rows, product->packed);
}
