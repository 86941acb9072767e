#include "adapters/petsc/ptap.h"

#include <petsc/private/matimpl.h>
#include <string.h>

#include "adapters/petsc/galerkin.h"
#include "adapters/petsc/seqaij.h"

/* With fewer entries in A, the symbolic phase's fixed costs outweigh the gain. */
enum { MIN_ENTRIES = 10000 };

/* PETSc's destructor is given the product's data, or from 3.25 the place that holds it. With
 * `self` first, both point to a pointer to this. */
typedef struct ptap_data {
    struct ptap_data *self;
    spt_petsc_galerkin galerkin;
} ptap_data;

static PetscErrorCode (*petsc_create)(Mat);
static PetscErrorCode (*petsc_set_from_options)(Mat);

static PetscErrorCode destroy_data(void *place) {
    ptap_data *data = *(ptap_data **)place;
    PetscCall(spt_petsc_galerkin_free(&data->galerkin));
    return PetscFree(data);
}

static PetscErrorCode assemble(Mat c) {
    PetscCall(MatAssemblyBegin(c, MAT_FINAL_ASSEMBLY));
    return MatAssemblyEnd(c, MAT_FINAL_ASSEMBLY);
}

static PetscErrorCode compute_in_place(const spt_petsc_galerkin *galerkin, Mat c) {
    PetscScalar *values = NULL;
    PetscCall(MatSeqAIJGetArrayWrite(c, &values));
    PetscCall(spt_petsc_galerkin_compute(galerkin, c->product->A, c->product->B, values));
    PetscCall(MatSeqAIJRestoreArrayWrite(c, &values));
    return assemble(c);
}

/* For a C whose pattern is not the product's. MatGalerkin, for one, adds a diagonal to it. */
static PetscErrorCode compute_and_insert(const spt_petsc_galerkin *galerkin, Mat c) {
    const PetscInt *starts = galerkin->c.row_ptr;
    PetscScalar *values = NULL;
    PetscCall(PetscMalloc1(starts[galerkin->c.rows], &values));
    PetscCall(spt_petsc_galerkin_compute(galerkin, c->product->A, c->product->B, values));
    PetscCall(MatZeroEntries(c));
    for (PetscInt row = 0; row < galerkin->c.rows; row++) {
        PetscCall(MatSetValues(c, 1, &row, starts[row + 1] - starts[row],
                               galerkin->c.col_idx + starts[row], values + starts[row],
                               INSERT_VALUES));
    }
    PetscCall(PetscFree(values));
    return assemble(c);
}

/* For new patterns or types that we decline, and so also leave to PETSc in a new product. */
static PetscErrorCode copy_new_product(Mat c) {
    Mat made = NULL;
    PetscCall(MatPtAP(c->product->A, c->product->B, MAT_INITIAL_MATRIX, PETSC_DEFAULT, &made));
    PetscCall(MatCopy(made, c, DIFFERENT_NONZERO_PATTERN));
    return MatDestroy(&made);
}

static PetscErrorCode numeric(Mat c) {
    spt_petsc_galerkin *galerkin = &((ptap_data *)c->product->data)->galerkin;
    bool fits = false;
    PetscCall(spt_petsc_galerkin_fits(galerkin, c->product->A, c->product->B, &fits));
    if (!fits) {
        PetscCall(spt_petsc_galerkin_make(galerkin, c->product->A, c->product->B));
    }
    if (galerkin->product == NULL) {
        return copy_new_product(c);
    }
    PetscCall(spt_petsc_has_pattern(c, &galerkin->c, &fits));
    return fits ? compute_in_place(galerkin, c) : compute_and_insert(galerkin, c);
}

/* Like PETSc's result, it has the block size of P's columns, and takes new entries. */
static PetscErrorCode set_up_result(Mat c, const spt_petsc_pattern *pattern) {
    const PetscInt size = (PetscInt)pattern->rows;
    PetscInt block = 1;
    PetscCall(MatGetBlockSizes(c->product->B, NULL, &block));
    PetscCall(MatSetSizes(c, size, size, size, size));
    PetscCall(MatSetType(c, MATSEQAIJ));
    PetscCall(MatSeqAIJSetPreallocationCSR(c, pattern->row_ptr, pattern->col_idx, NULL));
    PetscCall(MatSetBlockSizes(c, block, block));
    return MatSetOption(c, MAT_NEW_NONZERO_LOCATION_ERR, PETSC_FALSE);
}

/* With one entry in each row of P, as in plain aggregation, PETSc's first product can be faster. */
static PetscErrorCode is_faster(Mat a, Mat p, bool *faster) {
    spt_csr csr[2];
    PetscCall(spt_petsc_csr_of(a, &csr[0]));
    PetscCall(spt_petsc_csr_of(p, &csr[1]));
    *faster = csr[0].nnz >= MIN_ENTRIES && csr[1].nnz > csr[1].rows;
    return PETSC_SUCCESS;
}

static PetscErrorCode wants_ours(Mat c, bool *wants) {
    const Mat_Product *product = c->product;
    const char *const options[] = {"-matptap_via", "-mat_product_algorithm"};
    PetscObject object = (PetscObject)c;
    PetscCall(spt_petsc_is_ours(product->A, wants));
    *wants = *wants && product->type == MATPRODUCT_PtAP && product->A->assembled &&
             spt_petsc_is_assembled_csr(product->B) &&
             strcmp(product->alg, MATPRODUCTALGORITHMDEFAULT) == 0;
    for (size_t at = 0; *wants && at < PETSC_STATIC_ARRAY_LENGTH(options); at++) {
        PetscBool is_named = PETSC_FALSE;
        PetscCall(PetscOptionsHasName(object->options, object->prefix, options[at], &is_named));
        *wants = !is_named;
    }
    return *wants ? is_faster(product->A, product->B, wants) : PETSC_SUCCESS;
}

/* It asks again, since a program may name an algorithm after MatProductSetFromOptions. */
static PetscErrorCode symbolic(Mat c) {
    spt_petsc_galerkin galerkin = {0};
    bool wants = false;
    PetscCall(wants_ours(c, &wants));
    if (wants) {
        PetscCall(spt_petsc_galerkin_make(&galerkin, c->product->A, c->product->B));
    }
    if (galerkin.product == NULL) {
        PetscCall(petsc_set_from_options(c));
        return c->ops->productsymbolic(c);
    }
    ptap_data *data = NULL;
    PetscCall(PetscNew(&data));
    *data = (ptap_data){data, galerkin};
    c->product->data = data;
    c->product->destroy = destroy_data;
    PetscCall(set_up_result(c, &galerkin.c));
    c->ops->productnumeric = numeric;
    return PETSC_SUCCESS;
}

static PetscErrorCode set_from_options(Mat c) {
    bool wants = false;
    PetscCall(wants_ours(c, &wants));
    if (!wants) {
        return petsc_set_from_options(c);
    }
    c->ops->productsymbolic = symbolic;
    return PETSC_SUCCESS;
}

/* PETSc multiplies two matrices by their common function, and fails for some pairs without one. So
 * every MATSEQAIJ gets ours, with the subtypes that start as one. */
static PetscErrorCode create(Mat a) {
    PetscCall(petsc_create(a));
    if (petsc_set_from_options == NULL) {
        petsc_set_from_options = a->ops->productsetfromoptions;
    }
    if (a->ops->productsetfromoptions == petsc_set_from_options) {
        a->ops->productsetfromoptions = set_from_options;
    }
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_register_ptap(void) {
    return spt_petsc_wrap_type(MATSEQAIJ, create, &petsc_create);
}
