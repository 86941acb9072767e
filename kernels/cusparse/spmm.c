/* cusparseSpMM with each of its algorithms, preprocessed, with descriptors and a buffer of its own.
 * Those are tied to one shape of B, so these kernels are baselines only. */
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/operations/product.h"

#if SPT_HAVE_CUDA
#include "kernels/cusparse/formats.h"

/* cuSPARSE 12.6 fails with about a million dense columns, and with nearly 2^31 entries. */
enum { MAX_DENSE_COLS = 500000, MAX_ENTRIES = INT32_MAX - (1 << 24) };

/* What its three routines all take. */
#define ARGUMENTS(instance, s, alpha, beta)                                                        \
    (s)->library->handle, spt_cusparse_operation(instance), CUSPARSE_OPERATION_NON_TRANSPOSE,      \
        alpha, (s)->a, (s)->b, beta, (s)->c, spt_cusparse_type((instance)->types.compute),         \
        (cusparseSpMMAlg_t)(instance)->variant.kernel->algorithm

/* Preprocessing looks at the pattern only, so B and C, which may be huge, need not exist. */
static spt_status finish(spt_instance *instance) {
    spt_cusparse_state *s = instance->state;
    const spt_scalar one = spt_scalar_of(instance->types.vector, 1, 0);
    const spt_scalar zero = spt_scalar_of(instance->types.vector, 0, 0);
    spt_scalar *stand_in = NULL;
    size_t bytes = 0;
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_SCRATCH, stand_in, 1));
    SPT_TRY(spt_cusparse_describe_dense(instance, instance->cols, stand_in, &s->b));
    SPT_TRY(spt_cusparse_describe_dense(instance, instance->rows, stand_in, &s->c));
    SPT_TRY(SPT_CUSPARSE(s->library, SpMM_bufferSize, ARGUMENTS(instance, s, &one, &zero), &bytes));
    SPT_TRY(spt_take_bytes(&instance->memory, SPT_KEPT, (void *)&s->buffer, (int64_t)bytes));
    const spt_status status =
        SPT_CUSPARSE(s->library, SpMM_preprocess, ARGUMENTS(instance, s, &one, &zero), s->buffer);
    return status == SPT_ERROR_DECLINED ? SPT_OK : status; /* not every algorithm has any */
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    const spt_cusparse_state *s = instance->state;
    const spt_dense_shape *dense = &operands->dense;
    spt_cusparse *library = NULL;
    SPT_CHECK(dense->columns == spt_dense_cols_of(&instance->arguments) && !dense->conjugates_x &&
                  spt_cusparse_is_packed(instance, dense->x, instance->cols) &&
                  spt_cusparse_is_packed(instance, dense->y, instance->rows),
              SPT_ERROR_DECLINED, "it multiplies only by a block without gaps, with %s",
              spt_arguments_format(SPT_SPMM, &instance->arguments).text);
    SPT_TRY(spt_cusparse_of(instance->device, &library));
    SPT_TRY(SPT_CUSPARSE(library, DnMatSetValues, s->b, (void *)operands->x));
    SPT_TRY(SPT_CUSPARSE(library, DnMatSetValues, s->c, operands->y));
    return SPT_CUSPARSE(library, SpMM, ARGUMENTS(instance, s, operands->alpha, operands->beta),
                        s->buffer);
}

static spt_status begin(spt_instance *instance) {
    const int64_t columns = spt_dense_cols_of(&instance->arguments);
    SPT_CHECK(columns >= 1 && columns <= MAX_DENSE_COLS, SPT_ERROR_DECLINED,
              "cuSPARSE is known to work only with 1 to %d dense columns", MAX_DENSE_COLS);
    SPT_CHECK(instance->nnz <= MAX_ENTRIES, SPT_ERROR_DECLINED,
              "cuSPARSE is known to fail with nearly 2^31 entries");
    SPT_CHECK(!instance->device_scalars, SPT_ERROR_DECLINED, "it takes its scalars on the host");
    return spt_cusparse_begin(instance, finish);
}

static spt_status analyse_csr(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(begin(instance));
    return spt_cusparse_analyse_csr(instance, matrix);
}

static spt_status analyse_coo(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(begin(instance));
    return spt_cusparse_analyse_coo(instance, matrix);
}

static spt_status analyse_bsr(spt_instance *instance, const spt_matrix *matrix) {
    const spt_cusparse_state *s = instance->state;
    SPT_TRY(begin(instance));
    SPT_TRY(spt_cusparse_require(s->library, s->library->version >= SPT_SINCE_BSR_SPMM,
                                 "CUSPARSE_SPMM_BSR_ALG1"));
    return spt_cusparse_analyse_bsr(instance, matrix);
}
#endif

#define BASELINE(id, more_flags, layout)                                                           \
    .op = SPT_SPMM, .device = SPT_CUDA, .types = SPT_TYPE_LIST(SPT_ALL_TYPES),                     \
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_TIMED_ONLY | (more_flags),                             \
    .caveat = "it multiplies only by the shape of block that it was prepared for",                 \
    .check_safe = spt_always_safe,                                                                 \
    SPT_WITH_CUDA(.algorithm = (id), .state_bytes = sizeof(spt_cusparse_state),                    \
                  .analyse = analyse_##layout, .prepare = spt_cusparse_prepare_##layout,           \
                  .run = SPT_PRODUCT_RUN(run), .free = spt_cusparse_free)

#define CSR(id, flags) BASELINE(id, SPT_KERNEL_KEEPS_CSR | (flags), csr), .format = "csr"
#define COO(id, flags) BASELINE(id, flags, coo), .format = "coo"

const spt_kernel spt_cusparse_spmm_csr = {
    CSR(CUSPARSE_SPMM_ALG_DEFAULT, SPT_KERNEL_VENDOR_DEFAULT),
    .name = "cusparse_csr",
    .summary = "cuSPARSE's default, which picks an algorithm itself",
};

const spt_kernel spt_cusparse_spmm_csr_alg1 = {
    CSR(CUSPARSE_SPMM_CSR_ALG1, 0),
    .name = "cusparse_csr_alg1",
    .summary = "cuSPARSE's CSR, meant for column-major blocks",
};

const spt_kernel spt_cusparse_spmm_csr_alg2 = {
    CSR(CUSPARSE_SPMM_CSR_ALG2, 0),
    .name = "cusparse_csr_alg2",
    .summary = "cuSPARSE's CSR, meant for row-major blocks",
};

/* Documented as deterministic, but known not to be in 12.6. */
const spt_kernel spt_cusparse_spmm_csr_alg3 = {
    CSR(CUSPARSE_SPMM_CSR_ALG3, 0),
    .name = "cusparse_csr_alg3",
    .summary = "cuSPARSE's third CSR algorithm, which gains most from preprocessing",
};

const spt_kernel spt_cusparse_spmm_csr_scatter = {
    CSR(CUSPARSE_SPMM_ALG_DEFAULT, SPT_KERNEL_SCATTERS),
    .name = "cusparse_csr_scatter",
    .summary = "cuSPARSE's own transposed product, without a copy",
};

const spt_kernel spt_cusparse_spmm_coo_alg1 = {
    COO(CUSPARSE_SPMM_COO_ALG1, 0),
    .name = "cusparse_coo_alg1",
    .summary = "cuSPARSE's COO, meant for column-major blocks and few entries",
};

const spt_kernel spt_cusparse_spmm_coo_alg2 = {
    COO(CUSPARSE_SPMM_COO_ALG2, SPT_KERNEL_DETERMINISTIC),
    .name = "cusparse_coo_alg2",
    .summary = "cuSPARSE's deterministic COO, meant for column-major blocks",
};

const spt_kernel spt_cusparse_spmm_coo_alg3 = {
    COO(CUSPARSE_SPMM_COO_ALG3, 0),
    .name = "cusparse_coo_alg3",
    .summary = "cuSPARSE's COO, meant for column-major blocks and many entries",
};

const spt_kernel spt_cusparse_spmm_coo_alg4 = {
    COO(CUSPARSE_SPMM_COO_ALG4, 0),
    .name = "cusparse_coo_alg4",
    .summary = "cuSPARSE's COO, meant for row-major blocks",
};

/* It does not take blocks that are stored by columns. */
const spt_kernel spt_cusparse_spmm_bsr = {
    BASELINE(SPT_SPMM_BSR_ALG1, SPT_KERNEL_FILLS | SPT_KERNEL_DETERMINISTIC, bsr),
    .name = "cusparse_bsr",
    .format = "bcsr",
    .summary = "cuSPARSE's blocked CSR",
    .axes = {SPT_AXIS("blocksize", 2, 2, 3, 4, 5, 6, 7, 8)},
    .sweep = SPT_SWEEP("", "blocksize=3", "blocksize=4", "blocksize=5", "blocksize=6",
                       "blocksize=7", "blocksize=8"),
};
