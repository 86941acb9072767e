/* cusparseSDDMM, preprocessed. That ties it to one shape of X and Y, so it is a baseline only. */
#include "kernels/operations/sddmm.h"

#include "kernels/common/safety.h"

#if SPT_HAVE_CUDA
#include "kernels/cusparse/formats.h"

/* What its three routines all take. The state's `b` is X, its `c` is Y, and its `a` the result. */
#define ARGUMENTS(instance, s, alpha, beta)                                                        \
    (s)->library->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_TRANSPOSE, alpha,   \
        (s)->b, (s)->c, beta, (s)->a, spt_cusparse_type((instance)->types.compute),                \
        CUSPARSE_SDDMM_ALG_DEFAULT

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    const spt_cusparse_state *s = instance->state;
    SPT_TRY(spt_cusparse_begin(instance, NULL));
    SPT_TRY(spt_cusparse_require(s->library, s->library->SDDMM != NULL, "cusparseSDDMM"));
    return spt_csr_reserve_pattern(instance, matrix);
}

/* Preprocessing looks at the pattern only, so the operands need not exist. */
static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    spt_cusparse_state *s = instance->state;
    const spt_scalar one = spt_scalar_of(instance->types.compute, 1, 0);
    const spt_scalar zero = spt_scalar_of(instance->types.compute, 0, 0);
    spt_scalar *stand_in = NULL;
    size_t bytes = 0;
    instance->memory.limit = 0; /* the rest is cuSPARSE's to size */
    SPT_TRY(spt_csr_prepare(instance, matrix));
    SPT_TRY(SPT_TAKE(&instance->memory, SPT_SCRATCH, stand_in, 1));
    SPT_TRY(spt_cusparse_describe_csr(instance, matrix, stand_in));
    SPT_TRY(spt_cusparse_describe_dense(instance, instance->rows, stand_in, &s->b));
    SPT_TRY(spt_cusparse_describe_dense(instance, instance->cols, stand_in, &s->c));
    SPT_TRY(
        SPT_CUSPARSE(s->library, SDDMM_bufferSize, ARGUMENTS(instance, s, &one, &zero), &bytes));
    SPT_TRY(spt_take_bytes(&instance->memory, SPT_KEPT, (void *)&s->buffer, (int64_t)bytes));
    return SPT_CUSPARSE(s->library, SDDMM_preprocess, ARGUMENTS(instance, s, &one, &zero),
                        s->buffer);
}

static spt_status run(spt_instance *instance, const spt_sddmm_operands *o) {
    const spt_cusparse_state *s = instance->state;
    spt_cusparse *library = NULL;
    SPT_CHECK(o->columns == spt_dense_cols_of(&instance->arguments) &&
                  spt_cusparse_is_packed(instance, o->x_strides, instance->rows) &&
                  spt_cusparse_is_packed(instance, o->y_strides, instance->cols),
              SPT_ERROR_DECLINED, "it takes only X and Y without gaps, with %s",
              spt_arguments_format(SPT_SDDMM, &instance->arguments).text);
    SPT_TRY(spt_cusparse_of(instance->device, &library));
    SPT_TRY(SPT_CUSPARSE(library, DnMatSetValues, s->b, (void *)o->x));
    SPT_TRY(SPT_CUSPARSE(library, DnMatSetValues, s->c, (void *)o->y));
    SPT_TRY(SPT_CUSPARSE(library, SpMatSetValues, s->a, o->c));
    return SPT_CUSPARSE(library, SDDMM, ARGUMENTS(instance, s, &o->alpha, &o->beta), s->buffer);
}
#endif

const spt_kernel spt_cusparse_sddmm = {
    .name = "cusparse_csr",
    .format = "csr",
    .summary = "cusparseSDDMM",
    .op = SPT_SDDMM,
    .device = SPT_CUDA,
    .types = SPT_TYPE_LIST(SPT_ALL_TYPES),
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_VENDOR_DEFAULT | SPT_KERNEL_TIMED_ONLY |
             SPT_KERNEL_KEEPS_CSR,
    .caveat = "it takes only the shape of X and Y that it was prepared for",
    .check_safe = spt_always_safe,
    SPT_WITH_CUDA(.state_bytes = sizeof(spt_cusparse_state), .analyse = analyse, .prepare = prepare,
                  .run = SPT_SDDMM_RUN(run), .free = spt_cusparse_free),
};
