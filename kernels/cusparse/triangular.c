/* cusparseSpSV, csrilu02 and csric02, on the matrix as it is given. Converting is copying it, and
 * their analysis. */
#include "kernels/operations/factor.h"
#include "kernels/operations/sptrsv.h"

#if SPT_HAVE_CUDA
#include <stdio.h>

#include "core/symbol.h"
#include "kernels/common/values.h"
#include "kernels/cusparse/formats.h"

/* The factorisations are deprecated, so headers may lack them. Each type has its own functions,
 * which differ only in what `values` points to. */
#define FACTOR_PARAMETERS                                                                          \
    cusparseHandle_t handle, int rows, int nnz, void *descr, void *values, const int *row_ptr,     \
        const int *col_idx, void *info
typedef cusparseStatus_t factor_phase(FACTOR_PARAMETERS, int policy, void *buffer);
enum { USE_LEVELS = 1 };

typedef struct factor_functions {
    cusparseStatus_t (*create_descr)(void **descr);
    cusparseStatus_t (*create_info)(void **info);
    cusparseStatus_t (*destroy_descr)(void *descr);
    cusparseStatus_t (*destroy_info)(void *info);
    cusparseStatus_t (*buffer_size)(FACTOR_PARAMETERS, int *bytes);
    factor_phase *analyse;
    factor_phase *factorise;
} factor_functions;

typedef struct triangular_state {
    spt_cusparse_state common;
    cusparseSpSVDescr_t solve;
    factor_functions f;
    void *descr;
    void *info;
} triangular_state;

#define SOLVE_ARGUMENTS(instance, t, alpha)                                                        \
    (t)->common.library->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, alpha, (t)->common.a,           \
        (t)->common.x, (t)->common.y, spt_cusparse_type((instance)->types.compute),                \
        CUSPARSE_SPSV_ALG_DEFAULT, (t)->solve

static spt_status describe_triangle(spt_instance *instance) {
    triangular_state *t = instance->state;
    const spt_cusparse_state *s = &t->common;
    cusparseFillMode_t fill =
        spt_is_upper(&instance->arguments) ? CUSPARSE_FILL_MODE_UPPER : CUSPARSE_FILL_MODE_LOWER;
    cusparseDiagType_t diagonal =
        spt_is_unit(&instance->arguments) ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    const spt_scalar one = spt_scalar_of(instance->types.vector, 1, 0);
    size_t bytes = 0;
    SPT_TRY(SPT_CUSPARSE(s->library, SpMatSetAttribute, s->a, CUSPARSE_SPMAT_FILL_MODE, &fill,
                         sizeof fill));
    SPT_TRY(SPT_CUSPARSE(s->library, SpMatSetAttribute, s->a, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal,
                         sizeof diagonal));
    SPT_TRY(SPT_CUSPARSE(s->library, SpSV_createDescr, &t->solve));
    SPT_TRY(spt_cusparse_describe_vectors(instance));
    SPT_TRY(SPT_CUSPARSE(s->library, SpSV_bufferSize, SOLVE_ARGUMENTS(instance, t, &one), &bytes));
    return spt_take_bytes(&instance->memory, SPT_KEPT, (void *)&t->common.buffer, (int64_t)bytes);
}

static spt_status analyse_solve(spt_instance *instance, const spt_matrix *matrix) {
    const spt_cusparse_state *s = instance->state;
    SPT_TRY(spt_cusparse_begin(instance, describe_triangle));
    SPT_TRY(spt_cusparse_require(s->library, s->library->SpSV_solve != NULL, "cusparseSpSV"));
    SPT_TRY(spt_csr_reserve_pattern(instance, matrix));
    return spt_reserve_values(instance, matrix->nnz, SPT_IN_CSR_ORDER);
}

/* Its analysis copies the values. */
static spt_status update_triangle(spt_instance *instance, const void *values) {
    triangular_state *t = instance->state;
    const spt_scalar one = spt_scalar_of(instance->types.vector, 1, 0);
    SPT_TRY(spt_update_values(instance, values));
    SPT_TRY(spt_cusparse_of(instance->device, &t->common.library));
    return SPT_CUSPARSE(t->common.library, SpSV_analysis, SOLVE_ARGUMENTS(instance, t, &one),
                        t->common.buffer);
}

static spt_status solve(spt_instance *instance, const spt_operands *operands) {
    const triangular_state *t = instance->state;
    SPT_TRY(spt_cusparse_bind_vectors(instance, operands));
    return SPT_CUSPARSE(t->common.library, SpSV_solve,
                        SOLVE_ARGUMENTS(instance, t, operands->alpha));
}

static spt_status find_functions(const spt_instance *instance, triangular_state *t) {
    const bool is_lu = instance->variant.kernel->op == SPT_ILU0;
    const char *routine = is_lu ? "csrilu02" : "csric02";
    const char *info = is_lu ? "Csrilu02Info" : "Csric02Info";
    const char *const letters[] = {
        [SPT_F32] = "S", [SPT_F64] = "D", [SPT_C64] = "C", [SPT_C128] = "Z"};
    const char *letter = letters[instance->types.storage];
    const struct {
        const char *parts[3];
        void *function;
    } wanted[] = {{{"Create", "MatDescr", ""}, (void *)&t->f.create_descr},
                  {{"Destroy", "MatDescr", ""}, (void *)&t->f.destroy_descr},
                  {{"Create", info, ""}, (void *)&t->f.create_info},
                  {{"Destroy", info, ""}, (void *)&t->f.destroy_info},
                  {{letter, routine, "_bufferSize"}, (void *)&t->f.buffer_size},
                  {{letter, routine, "_analysis"}, (void *)&t->f.analyse},
                  {{letter, routine, ""}, (void *)&t->f.factorise}};
    for (int at = 0; at < SPT_COUNT(wanted); at++) {
        char name[48];
        const char *const *parts = wanted[at].parts;
        (void)snprintf(name, sizeof name, "cusparse%s%s%s", parts[0], parts[1], parts[2]);
        const spt_cusparse *library = t->common.library;
        SPT_TRY(spt_cusparse_require(
            library, spt_find_function(library->module, name, wanted[at].function), routine));
    }
    return SPT_OK;
}

#define FACTOR_CALL(instance, t, function, values, ...)                                            \
    spt_cusparse_status((t)->common.library,                                                       \
                        (t)->f.function((t)->common.library->handle, (instance)->rows,             \
                                        (instance)->nnz, (t)->descr, values,                       \
                                        (t)->common.format.csr.row_ptr,                            \
                                        (t)->common.format.csr.col_idx, (t)->info, __VA_ARGS__),   \
                        (instance)->variant.kernel->name)

static spt_status prepare_factors(spt_instance *instance, const spt_matrix *matrix) {
    triangular_state *t = instance->state;
    const spt_cusparse *library = t->common.library;
    void *values = matrix->values;
    int bytes = 0;
    instance->memory.limit = 0; /* the buffer is cuSPARSE's to size */
    SPT_TRY(spt_csr_prepare(instance, matrix));
    SPT_TRY(spt_cusparse_status(library, t->f.create_descr(&t->descr), "cusparseCreateMatDescr"));
    SPT_TRY(spt_cusparse_status(library, t->f.create_info(&t->info), "making a factorisation"));
    SPT_TRY(FACTOR_CALL(instance, t, buffer_size, values, &bytes));
    SPT_TRY(spt_take_bytes(&instance->memory, SPT_KEPT, (void *)&t->common.buffer, bytes));
    return FACTOR_CALL(instance, t, analyse, values, USE_LEVELS, t->common.buffer);
}

static spt_status analyse_factors(spt_instance *instance, const spt_matrix *matrix) {
    SPT_TRY(spt_cusparse_begin(instance, NULL));
    SPT_TRY(find_functions(instance, instance->state));
    return spt_csr_reserve_pattern(instance, matrix);
}

/* It works in place, and asking it for a broken row would wait. */
static spt_status factorise(spt_instance *instance, const spt_factor_operands *operands) {
    triangular_state *t = instance->state;
    SPT_TRY(spt_cusparse_of(instance->device, &t->common.library));
    if (operands->factors != operands->values) {
        SPT_TRY(spt_device_copy(instance->device, operands->factors, operands->values,
                                instance->nnz * spt_value_bytes(instance->types.storage)));
    }
    SPT_TRY(SPT_FILL(instance->device, operands->broken_row, 0xff, 1));
    return FACTOR_CALL(instance, t, factorise, operands->factors, USE_LEVELS, t->common.buffer);
}

static void destroy(spt_instance *instance) {
    const triangular_state *t = instance->state;
    if (t->solve != NULL) {
        (void)t->common.library->SpSV_destroyDescr(t->solve);
    }
    if (t->info != NULL) {
        (void)t->f.destroy_info(t->info);
    }
    if (t->descr != NULL) {
        (void)t->f.destroy_descr(t->descr);
    }
    spt_cusparse_free(instance);
}
#endif

#define CUSPARSE_KERNEL(more_flags, ...)                                                           \
    .format = "csr", .device = SPT_CUDA,                                                           \
    .caveat = "it reports no bad pivot, and takes no repeated column",                             \
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_VENDOR_DEFAULT | SPT_KERNEL_TIMED_ONLY |               \
             SPT_KERNEL_KEEPS_CSR | (more_flags),                                                  \
    SPT_WITH_CUDA(.state_bytes = sizeof(triangular_state), .free = destroy, __VA_ARGS__)

const spt_kernel spt_cusparse_spsv = {
    CUSPARSE_KERNEL(SPT_KERNEL_REBUILDS, .analyse = analyse_solve,
                    .prepare = spt_cusparse_prepare_csr, .update_values = update_triangle,
                    .run = SPT_PRODUCT_RUN(solve)),
    .name = "cusparse_spsv",
    .summary = "cusparseSpSV, with its analysis done",
    .op = SPT_SPTRSV,
};

const spt_kernel spt_cusparse_ilu0 = {
    CUSPARSE_KERNEL(0, .analyse = analyse_factors, .prepare = prepare_factors,
                    .run = SPT_FACTOR_RUN(factorise)),
    .name = "cusparse_csrilu02",
    .summary = "cuSPARSE's ILU(0), by levels",
    .op = SPT_ILU0,
};

const spt_kernel spt_cusparse_ic0 = {
    CUSPARSE_KERNEL(0, .analyse = analyse_factors, .prepare = prepare_factors,
                    .run = SPT_FACTOR_RUN(factorise)),
    .name = "cusparse_csric02",
    .summary = "cuSPARSE's IC(0), by levels",
    .op = SPT_IC0,
};
