/* cusparseSpMV on each of its formats, given its best case: preprocessed, with descriptors and a
 * buffer of its own. */
#include "kernels/common/safety.h"
#include "kernels/common/values.h"
#include "kernels/operations/product.h"

#if SPT_HAVE_CUDA
#include "kernels/cusparse/formats.h"

/* What its three routines all take. */
#define ARGUMENTS(instance, s, alpha, beta)                                                        \
    (s)->library->handle, spt_cusparse_operation(instance), alpha, (s)->a, (s)->x, beta, (s)->y,   \
        spt_cusparse_type((instance)->types.compute),                                              \
        (cusparseSpMVAlg_t)(instance)->variant.kernel->algorithm

static spt_status finish(spt_instance *instance) {
    spt_cusparse_state *s = instance->state;
    const spt_scalar one = spt_scalar_of(instance->types.vector, 1, 0);
    const spt_scalar zero = spt_scalar_of(instance->types.vector, 0, 0);
    size_t bytes = 0;
    SPT_TRY(spt_cusparse_describe_vectors(instance));
    SPT_TRY(SPT_CUSPARSE(s->library, SpMV_bufferSize, ARGUMENTS(instance, s, &one, &zero), &bytes));
    SPT_TRY(spt_take_bytes(&instance->memory, SPT_KEPT, (void *)&s->buffer, (int64_t)bytes));
    if (s->library->SpMV_preprocess == NULL) {
        return SPT_OK;
    }
    const spt_status status =
        SPT_CUSPARSE(s->library, SpMV_preprocess, ARGUMENTS(instance, s, &one, &zero), s->buffer);
    return status == SPT_ERROR_DECLINED ? SPT_OK : status; /* not every format has any */
}

static spt_status run(spt_instance *instance, const spt_operands *operands) {
    const spt_cusparse_state *s = instance->state;
    SPT_TRY(spt_cusparse_bind_vectors(instance, operands));
    return SPT_CUSPARSE(s->library, SpMV, ARGUMENTS(instance, s, operands->alpha, operands->beta),
                        s->buffer);
}

static spt_status analyse_csr(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_cusparse_begin(instance, finish));
    return spt_cusparse_analyse_csr(instance, matrix);
}

static spt_status analyse_coo(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_cusparse_begin(instance, finish));
    return spt_cusparse_analyse_coo(instance, matrix);
}

static spt_status analyse_sell(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_cusparse_begin(instance, finish));
    return spt_cusparse_analyse_sell(instance, matrix);
}

static spt_status analyse_bsr(spt_instance *instance, const spt_matrix *matrix) {
    const spt_cusparse_state *s = instance->state;
    SPT_TRY(spt_cusparse_begin(instance, finish));
    SPT_TRY(spt_cusparse_require(s->library, s->library->version >= SPT_SINCE_BSR_SPMV,
                                 "cusparseSpMV on BSR"));
    return spt_cusparse_analyse_bsr(instance, matrix);
}
#endif

#define CUSPARSE_KERNEL(id, ...)                                                                   \
    .op = SPT_SPMV, .device = SPT_CUDA, .types = SPT_TYPE_LIST(SPT_ALL_TYPES),                     \
    SPT_WITH_CUDA(.algorithm = (id), .state_bytes = sizeof(spt_cusparse_state),                    \
                  .run = SPT_PRODUCT_RUN(run), .free = spt_cusparse_free, __VA_ARGS__)

#define CSR_KERNEL(id)                                                                             \
    CUSPARSE_KERNEL(id, .analyse = analyse_csr, .prepare = spt_cusparse_prepare_csr),              \
        .format = "csr"
#define COO_KERNEL(id)                                                                             \
    CUSPARSE_KERNEL(id, .analyse = analyse_coo, .prepare = spt_cusparse_prepare_coo),              \
        .format = "coo"

const spt_kernel spt_cusparse_csr_alg1 = {
    CSR_KERNEL(CUSPARSE_SPMV_CSR_ALG1),
    .name = "cusparse_csr_alg1",
    .summary = "cuSPARSE's default",
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_VENDOR_DEFAULT | SPT_KERNEL_KEEPS_CSR,
    /* For measuring. */
    .offers = SPT_OFFERS({"", .product = 1.2, .conversion = 10}),
    .check_safe = spt_always_safe,
};

const spt_kernel spt_cusparse_csr_alg2 = {
    CSR_KERNEL(CUSPARSE_SPMV_CSR_ALG2),
    .name = "cusparse_csr_alg2",
    .summary = "cuSPARSE's deterministic CSR",
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_DETERMINISTIC | SPT_KERNEL_KEEPS_CSR,
    .check_safe = spt_always_safe,
};

const spt_kernel spt_cusparse_csr_scatter = {
    CSR_KERNEL(CUSPARSE_SPMV_CSR_ALG1),
    .name = "cusparse_csr_scatter",
    .summary = "cuSPARSE's own transposed product, without a copy",
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_SCATTERS | SPT_KERNEL_KEEPS_CSR,
};

const spt_kernel spt_cusparse_coo_alg1 = {
    COO_KERNEL(CUSPARSE_SPMV_COO_ALG1),
    .name = "cusparse_coo_alg1",
    .summary = "cuSPARSE's default for COO",
    .flags = SPT_KERNEL_VENDOR,
    /* For measuring. */
    .offers = SPT_OFFERS({"", .product = 1.3, .conversion = 10}),
    .check_safe = spt_always_safe,
};

const spt_kernel spt_cusparse_coo_alg2 = {
    COO_KERNEL(CUSPARSE_SPMV_COO_ALG2),
    .name = "cusparse_coo_alg2",
    .summary = "cuSPARSE's deterministic COO",
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_DETERMINISTIC,
    .check_safe = spt_always_safe,
};

/* Only a vendor's format is allowed so much padding that it matters here. */
static spt_status check_padding(const spt_variant *variant, const spt_features *f) {
    (void)variant;
    SPT_TRY(spt_safe_with_lanes(f, 1));
    SPT_CHECK(f->group_slots <= 2, SPT_ERROR_DECLINED,
              "unsafe: most of its slots would be padding");
    return SPT_OK;
}

const spt_kernel spt_cusparse_sell = {
    CUSPARSE_KERNEL(SPT_SPMV_SELL_ALG1, .analyse = analyse_sell,
                    .prepare = spt_cusparse_prepare_sell, .update_values = spt_sellp_update_values),
    .name = "cusparse_sell",
    .format = "sell",
    .summary = "cuSPARSE's sliced ELL",
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_DETERMINISTIC,
    .axes = {SPT_AXIS("blocksize", 32, 2, 4, 8, 16, 32, 64, 128, 256)},
    .sweep = SPT_SWEEP("", "blocksize=2", "blocksize=4", "blocksize=8", "blocksize=16",
                       "blocksize=64", "blocksize=128", "blocksize=256"),
    .check_safe = check_padding,
};

const spt_kernel spt_cusparse_bsr = {
    CUSPARSE_KERNEL(CUSPARSE_SPMV_ALG_DEFAULT, .analyse = analyse_bsr,
                    .prepare = spt_cusparse_prepare_bsr),
    .name = "cusparse_bsr",
    .format = "bcsr",
    .summary = "cuSPARSE's blocked CSR, with each block stored by rows or by columns",
    .caveat = "its fill carries an Inf or NaN in x to rows that do not store that column",
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_FILLS | SPT_KERNEL_TIMED_ONLY,
    .axes = {SPT_AXIS("blocksize", 2, 2, 3, 4, 5, 6, 7, 8), SPT_AXIS("bycolumns", 0, 0, 1)},
    .sweep = SPT_SWEEP("", "bycolumns=1", "blocksize=3", "blocksize=3,bycolumns=1", "blocksize=4",
                       "blocksize=4,bycolumns=1", "blocksize=5", "blocksize=5,bycolumns=1",
                       "blocksize=6", "blocksize=6,bycolumns=1", "blocksize=7",
                       "blocksize=7,bycolumns=1", "blocksize=8", "blocksize=8,bycolumns=1"),
};
