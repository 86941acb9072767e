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
    PetscCall(spt_petsc_get_values(c, &values));
    PetscCall(spt_petsc_galerkin_compute(galerkin, c->product->A, c->product->B, values));
    PetscCall(spt_petsc_restore_values(c, &values));
    return assemble(c);
}

/* For a C whose pattern is not the product's. MatGalerkin, for one, adds a diagonal to it. */
static PetscErrorCode compute_and_insert(const spt_petsc_galerkin *galerkin, Mat c) {
    const PetscInt *starts = galerkin->c.row_ptr;
    Vec owner = NULL;
    void *memory = NULL;
    const PetscScalar *values = NULL;
    PetscCall(spt_petsc_allocate(galerkin->location, (size_t)galerkin->c.nnz * sizeof *values, NULL,
                                 &owner, &memory));
    PetscCall(spt_petsc_galerkin_compute(galerkin, c->product->A, c->product->B, memory));
    PetscCall(VecGetArrayRead(owner, &values));
    PetscCall(MatZeroEntries(c));
    for (PetscInt row = 0; row < galerkin->c.rows; row++) {
        PetscCall(MatSetValues(c, 1, &row, starts[row + 1] - starts[row],
                               galerkin->c.col_idx + starts[row], values + starts[row],
                               INSERT_VALUES));
    }
    PetscCall(VecRestoreArrayRead(owner, &values));
    PetscCall(VecDestroy(&owner));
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
    PetscCall(spt_petsc_has_pattern(c, galerkin->location, &galerkin->c, &fits));
    return fits ? compute_in_place(galerkin, c) : compute_and_insert(galerkin, c);
}

/* With zeros. It takes a fraction of the time of MatSeqAIJSetPreallocationCSR, which inserts. */
static PetscErrorCode set_pattern(Mat c, const spt_petsc_pattern *pattern) {
    PetscInt *lengths = NULL;
    PetscScalar *values = NULL;
    PetscCall(PetscMalloc1(pattern->rows, &lengths));
    for (int64_t row = 0; row < pattern->rows; row++) {
        lengths[row] = pattern->row_ptr[row + 1] - pattern->row_ptr[row];
    }
    PetscCall(MatSeqAIJSetPreallocation(c, 0, lengths));
    PetscCall(PetscFree(lengths));
    PetscCall(pattern->nnz > 0 ? MatSeqAIJSetColumnIndices(c, pattern->col_idx) : PETSC_SUCCESS);
    PetscCall(MatSeqAIJGetArrayWrite(c, &values));
    PetscCall(PetscArrayzero(values, pattern->nnz));
    PetscCall(MatSeqAIJRestoreArrayWrite(c, &values));
    c->nonzerostate++;
    return assemble(c);
}

/* Like PETSc's result, it has the block size of P's columns, and takes new entries. */
static PetscErrorCode set_up_result(Mat c, const spt_petsc_pattern *pattern) {
    const PetscInt size = (PetscInt)pattern->rows;
    PetscInt block = 1;
    PetscCall(MatGetBlockSizes(c->product->B, NULL, &block));
    PetscCall(MatSetSizes(c, size, size, size, size));
    PetscCall(MatSetType(c, ((PetscObject)c->product->A)->type_name));
    PetscCall(set_pattern(c, pattern));
    PetscCall(MatSetBlockSizes(c, block, block));
    return MatSetOption(c, MAT_NEW_NONZERO_ALLOCATION_ERR, PETSC_FALSE);
}

/* With one entry in each row of P, as in plain aggregation, PETSc's first product can be faster. */
static PetscErrorCode is_faster(Mat a, Mat p, bool *faster) {
    spt_csr csr[2];
    PetscCall(spt_petsc_host_pattern_of(a, &csr[0]));
    PetscCall(spt_petsc_host_pattern_of(p, &csr[1]));
    *faster = csr[0].nnz >= MIN_ENTRIES && csr[1].nnz > csr[1].rows;
    return PETSC_SUCCESS;
}

static PetscErrorCode wants_ours(Mat c, bool *wants) {
    const Mat_Product *product = c->product;
    const char *const options[] = {"-matptap_via", "-mat_product_algorithm", "-matptap_backend_cpu",
                                   "-mat_product_algorithm_backend_cpu"};
    PetscObject object = (PetscObject)c;
    PetscCall(spt_petsc_is_ours(product->A, wants));
    *wants = *wants && product->type == MATPRODUCT_PtAP &&
             spt_petsc_galerkin_takes(product->A, product->B) &&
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
        PetscCall(spt_petsc_ops_of(c->product->A)->productsetfromoptions(c));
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

static PetscErrorCode set_from_options(Mat c, const struct _MatOps *petsc_ops) {
    bool wants = false;
    PetscCall(wants_ours(c, &wants));
    if (!wants) {
        return petsc_ops->productsetfromoptions(c);
    }
    c->ops->productsymbolic = symbolic;
    return PETSC_SUCCESS;
}

/* Two functions, so that two matrices have the same one just when they had in PETSc. */
static PetscErrorCode set_up_on_host(Mat c) { return set_from_options(c, spt_petsc.host_ops); }

static PetscErrorCode set_up_on_gpu(Mat c) { return set_from_options(c, spt_petsc.cuda_ops); }

void spt_petsc_replace_ptap(Mat a) {
    SPT_PETSC_REPLACE(a, spt_petsc.host_ops, productsetfromoptions, set_up_on_host);
    SPT_PETSC_REPLACE(a, spt_petsc.cuda_ops, productsetfromoptions, set_up_on_gpu);
}
