#include "adapters/petsc/product.h"

static const PetscScalar one = 1;
static const PetscScalar zero = 0;

/* If at least half of the rows are empty, takes those out of `csr`, with a new `row_ptr`. */
static PetscErrorCode pack_rows(spt_petsc_product *product, Mat a, spt_csr *csr, Vec *row_ptr) {
    spt_csr host;
    PetscCall(spt_petsc_host_pattern_of(a, &host));
    const PetscInt *starts = host.row_ptr;
    size_t count = 0;
    for (PetscInt row = 0; row < csr->rows; row++) {
        count += starts[row + 1] > starts[row];
    }
    if (count == 0 || count > (size_t)csr->rows / 2) {
        return PETSC_SUCCESS;
    }
    int32_t *rows = NULL;
    PetscInt *packed_starts = NULL;
    PetscCall(PetscCalloc2(count, &rows, count + 1, &packed_starts));
    for (int32_t row = 0; row < csr->rows; row++) {
        if (starts[row + 1] > starts[row]) {
            rows[product->row_count++] = row;
            packed_starts[product->row_count] = starts[row + 1];
        }
    }
    csr->rows = product->row_count;
    PetscCall(spt_petsc_allocate(csr->location, (count + 1) * sizeof *packed_starts, packed_starts,
                                 row_ptr, (void **)&csr->row_ptr));
    PetscCall(spt_petsc_allocate(csr->location, count * sizeof *rows, rows, &product->owners[0],
                                 &product->rows));
    PetscCall(spt_petsc_allocate(csr->location, count * sizeof(PetscScalar), NULL,
                                 &product->owners[1], &product->packed));
    return PetscFree2(rows, packed_starts);
}

PetscErrorCode spt_petsc_product_make(spt_petsc_product *product, Mat a, bool is_transposed,
                                      int64_t expected_calls) {
    spt_options options = SPT_OPTIONS_INIT;
    options.expected_calls = expected_calls;
    options.transpose = is_transposed ? SPT_TRANSPOSE : SPT_NO_TRANSPOSE;
    options.variant = spt_petsc.variant[0] != '\0' ? spt_petsc.variant : NULL;
    spt_csr csr;
    spt_context *context = NULL;
    Vec row_ptr = NULL;
    bool may_pack = false;
    PetscCall(spt_petsc_product_free(product));
    PetscCall(spt_petsc_csr_of(a, &csr));
    *product = (spt_petsc_product){
        .is_transposed = is_transposed, .location = csr.location, .nnz = csr.nnz};
    PetscCall(spt_petsc_may_have_empty_rows(a, &may_pack));
    PetscCall(may_pack ? pack_rows(product, a, &csr, &row_ptr) : PETSC_SUCCESS);
    PetscCall(spt_petsc_context(csr.location, &context));
    PetscCall(PetscLogEventBegin(spt_petsc.plan_event, 0, 0, 0, 0));
    const spt_status status = spt_plan_create(&product->plan, context, &csr, &options);
    PetscCall(PetscLogEventEnd(spt_petsc.plan_event, 0, 0, 0, 0));
    PetscCall(VecDestroy(&row_ptr));
    if (status == SPT_ERROR_MEMORY || status == SPT_ERROR_DECLINED) {
        PetscCall(PetscInfo(NULL, "sparsetune has no plan: %s\n", spt_last_error()));
        return spt_petsc_product_free(product);
    }
    SPT_PETSC_TRY(status);
    return PETSC_SUCCESS;
}

/* z += op(A) x */
static PetscErrorCode add_packed(const spt_petsc_product *product, spt_context *context,
                                 const PetscScalar *x, PetscScalar *z) {
    const spt_vectors shape = SPT_VECTORS_INIT(SPT_PETSC_VALUE_TYPE, product->row_count);
    if (product->is_transposed) {
        SPT_PETSC_TRY(spt_vec_gather(context, &shape, product->rows, 0, x, product->packed));
        SPT_PETSC_TRY(spt_spmv(product->plan, &one, product->packed, &one, z));
    } else {
        SPT_PETSC_TRY(spt_spmv(product->plan, &one, x, &zero, product->packed));
        SPT_PETSC_TRY(spt_vec_scatter(context, &shape, product->rows, 0, product->packed, &one, z));
    }
    return PETSC_SUCCESS;
}

/* The vectors may be a parallel matrix's, whose other ranks are in PETSc's product. So this uses
 * only their arrays, and no operation that could be collective. */
static PetscErrorCode multiply(const spt_petsc_product *product, const PetscScalar *x, Vec y, Vec z,
                               PetscScalar *sums) {
    PetscInt length = 0;
    spt_context *context = NULL;
    PetscCall(VecGetLocalSize(z, &length));
    PetscCall(spt_petsc_context(product->location, &context));
    const spt_vectors shape = SPT_VECTORS_INIT(SPT_PETSC_VALUE_TYPE, length);
    if (y != NULL && y != z) {
        PetscScalar *terms = NULL;
        PetscCall(spt_petsc_get_array(y, product->location, SPT_PETSC_READ, &terms));
        SPT_PETSC_TRY(spt_vec_scal(context, &shape, &one, terms, sums));
        PetscCall(spt_petsc_restore_array(y, product->location, SPT_PETSC_READ, &terms));
    } else if (y == NULL && product->rows != NULL) {
        SPT_PETSC_TRY(spt_vec_fill(context, &shape, 0, length - 1, 0, &zero, sums));
    }
    if (product->rows != NULL) {
        return add_packed(product, context, x, sums);
    }
    SPT_PETSC_TRY(spt_spmv(product->plan, &one, x, y != NULL ? &one : &zero, sums));
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_product_apply(const spt_petsc_product *product, Vec x, Vec y, Vec z) {
    const PetscLogEvent event =
        product->is_transposed ? spt_petsc.transpose_event : spt_petsc.mult_event;
    const spt_location location = product->location;
    const spt_petsc_access access = y == z ? SPT_PETSC_MODIFY : SPT_PETSC_WRITE;
    PetscScalar *input = NULL;
    PetscScalar *sums = NULL;
    PetscInt length = 0;
    PetscCall(VecGetLocalSize(z, &length));
    PetscCall(spt_petsc_get_array(x, location, SPT_PETSC_READ, &input));
    PetscCall(spt_petsc_get_array(z, location, access, &sums));
    PetscCall(spt_petsc_event_begin(event, location));
    PetscCall(multiply(product, input, y, z, sums));
    const int64_t flops = 2 * product->nnz - (y != NULL ? 0 : PetscMin(length, product->nnz));
    PetscCall(spt_petsc_event_end(event, location, (double)flops));
    PetscCall(spt_petsc_restore_array(z, location, access, &sums));
    return spt_petsc_restore_array(x, location, SPT_PETSC_READ, &input);
}

PetscErrorCode spt_petsc_product_free(spt_petsc_product *product) {
    spt_plan_destroy(product->plan);
    product->plan = NULL;
    product->rows = product->packed = NULL;
    PetscCall(VecDestroy(&product->owners[0]));
    return VecDestroy(&product->owners[1]);
}
