/* cuSPARSE reads the problem's own arrays and leaves C in its own, so it pays for no copy. It is
 * given the operation's P^H, and its buffers come from the same pool as our kernels'. */
#define DISABLE_CUSPARSE_DEPRECATED /* newer headers warn of the interface for reuse */

#include "core/room.h"
#include "core/symbol.h"
#include "harness/workloads/spgemm/vendor.h"
#include "kernels/cusparse/formats.h"

#define FUNCTIONS(F)                                                                               \
    F(CsrSetPointers)                                                                              \
    F(SpMatGetSize)                                                                                \
    F(SpGEMM_createDescr)                                                                          \
    F(SpGEMM_destroyDescr)                                                                         \
    F(SpGEMM_workEstimation)                                                                       \
    F(SpGEMM_estimateMemory)                                                                       \
    F(SpGEMM_compute)                                                                              \
    F(SpGEMM_copy)                                                                                 \
    F(SpGEMMreuse_workEstimation)                                                                  \
    F(SpGEMMreuse_nnz)                                                                             \
    F(SpGEMMreuse_copy)                                                                            \
    F(SpGEMMreuse_compute)

static struct {
#define DECLARE(name) __typeof__(cusparse##name) *(name);
    FUNCTIONS(DECLARE)
    bool are_found;
} functions;

enum { ALG_AXIS, CHUNK_AXIS };

typedef struct buffer {
    size_t bytes;
    void *memory;
} buffer;

typedef struct vendor_step {
    spt_scalar one;
    spt_scalar zero;
    spt_instance *instance;
    spt_cusparse *library;
    spt_spgemm_step *m;
    cusparseSpGEMMAlg_t alg;
    cudaDataType type;
    cusparseSpMatDescr_t a;
    cusparseSpMatDescr_t b;
    cusparseSpMatDescr_t c;
    cusparseSpGEMMDescr_t descr;
    buffer buffers[6]; /* by cuSPARSE's numbers, from 1 */
    void *values;      /* C's; NULL until the pattern is known */
} vendor_step;

static spt_status status_of(const vendor_step *v, cusparseStatus_t status, const char *what) {
    const spt_status ours = spt_cusparse_status(v->library, status, what);
    return status == CUSPARSE_STATUS_INSUFFICIENT_RESOURCES ? SPT_ERROR_DECLINED : ours;
}

#define CALL(v, name, ...) status_of(v, functions.name(__VA_ARGS__), "cusparse" #name)
#define START(v)                                                                                   \
    (v)->library->handle, CUSPARSE_OPERATION_NON_TRANSPOSE, CUSPARSE_OPERATION_NON_TRANSPOSE
#define PATTERNS(v) START(v), (v)->a, (v)->b, (v)->c, (v)->alg, (v)->descr
#define PRODUCT(v)                                                                                 \
    START(v), &(v)->one, (v)->a, (v)->b, &(v)->zero, (v)->c, (v)->type, (v)->alg, (v)->descr
#define BUFFER(v, number) &(v)->buffers[number].bytes, (v)->buffers[number].memory

static spt_status take(const vendor_step *v, void *owner, size_t bytes) {
    const int64_t wanted = bytes < INT64_MAX ? (int64_t)bytes : INT64_MAX;
    const int64_t room = spt_device_room(v->instance->device, wanted).bytes;
    SPT_CHECK(wanted <= room, SPT_ERROR_MEMORY,
              "cuSPARSE needs another %lld MiB, but only %lld MiB are free",
              (long long)(wanted >> 20), (long long)(room >> 20));
    return spt_take_bytes(&v->instance->memory, SPT_KEPT, owner, wanted);
}

static spt_status take_buffer(vendor_step *v, int number) {
    return take(v, (void *)&v->buffers[number].memory, v->buffers[number].bytes);
}

static void free_buffer(vendor_step *v, int number) {
    spt_give_back(&v->instance->memory, v->buffers[number].memory);
    v->buffers[number].memory = NULL;
}

static spt_status describe(const vendor_step *v, const spt_matrix *m, cusparseSpMatDescr_t *descr) {
    return SPT_CUSPARSE(v->library, CreateCsr, descr, m->rows, m->cols, m->nnz, m->row_ptr,
                        m->col_idx, m->values, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_32I,
                        CUSPARSE_INDEX_BASE_ZERO, v->type);
}

static spt_status describe_all(vendor_step *v) {
    spt_matrix *c = &v->m->c;
    c->values = NULL;
    SPT_TRY(SPT_TAKE(&v->instance->memory, SPT_KEPT, c->row_ptr, c->rows + 1));
    SPT_TRY(describe(v, &v->m->a, &v->a));
    SPT_TRY(describe(v, &v->m->b, &v->b));
    SPT_TRY(describe(v, c, &v->c));
    return CALL(v, SpGEMM_createDescr, &v->descr);
}

static spt_status take_result(vendor_step *v) {
    spt_matrix *c = &v->m->c;
    int64_t sizes[3];
    SPT_TRY(CALL(v, SpMatGetSize, v->c, &sizes[0], &sizes[1], &sizes[2]));
    c->nnz = (int32_t)sizes[2];
    SPT_TRY(take(v, (void *)&c->col_idx, (size_t)sizes[2] * sizeof *c->col_idx));
    SPT_TRY(take(v, (void *)&v->values, (size_t)(sizes[2] * spt_value_bytes(c->type))));
    c->values = v->values;
    return CALL(v, CsrSetPointers, v->c, c->row_ptr, c->col_idx, c->values);
}

/* ALG1's second buffer is a loose bound, so it may also try with less. */
static spt_status size_second_buffer(vendor_step *v) {
    size_t *bytes = &v->buffers[2].bytes;
    if (v->alg != CUSPARSE_SPGEMM_ALG2 && v->alg != CUSPARSE_SPGEMM_ALG3) {
        SPT_TRY(CALL(v, SpGEMM_compute, PRODUCT(v), BUFFER(v, 2)));
        const size_t most =
            (size_t)spt_device_room(v->instance->device, (int64_t)(*bytes & INT64_MAX)).bytes / 4 *
            3;
        *bytes = *bytes < most ? *bytes : most;
        return SPT_OK;
    }
    const float chunk = (float)v->instance->variant.parameters[CHUNK_AXIS] / 100;
    SPT_TRY(CALL(v, SpGEMM_estimateMemory, PRODUCT(v), chunk, BUFFER(v, 3), NULL));
    SPT_TRY(take_buffer(v, 3));
    SPT_TRY(CALL(v, SpGEMM_estimateMemory, PRODUCT(v), chunk, BUFFER(v, 3), bytes));
    free_buffer(v, 3);
    return SPT_OK;
}

static spt_status estimate(vendor_step *v) {
    SPT_TRY(describe_all(v));
    SPT_TRY(CALL(v, SpGEMM_workEstimation, PRODUCT(v), BUFFER(v, 1)));
    SPT_TRY(take_buffer(v, 1));
    SPT_TRY(CALL(v, SpGEMM_workEstimation, PRODUCT(v), BUFFER(v, 1)));
    SPT_TRY(size_second_buffer(v));
    return take_buffer(v, 2);
}

static spt_status find_reusable_pattern(vendor_step *v) {
    SPT_TRY(describe_all(v));
    SPT_TRY(CALL(v, SpGEMMreuse_workEstimation, PATTERNS(v), BUFFER(v, 1)));
    SPT_TRY(take_buffer(v, 1));
    SPT_TRY(CALL(v, SpGEMMreuse_workEstimation, PATTERNS(v), BUFFER(v, 1)));
    SPT_TRY(CALL(v, SpGEMMreuse_nnz, PATTERNS(v), BUFFER(v, 2), BUFFER(v, 3), BUFFER(v, 4)));
    for (int number = 2; number <= 4; number++) {
        SPT_TRY(take_buffer(v, number));
    }
    SPT_TRY(CALL(v, SpGEMMreuse_nnz, PATTERNS(v), BUFFER(v, 2), BUFFER(v, 3), BUFFER(v, 4)));
    free_buffer(v, 1);
    free_buffer(v, 2);
    SPT_TRY(take_result(v));
    SPT_TRY(spt_device_fill(v->instance->device, v->values, 0, /* it may scale them by beta */
                            v->m->c.nnz * spt_value_bytes(v->m->c.type)));
    SPT_TRY(CALL(v, SpGEMMreuse_copy, PATTERNS(v), BUFFER(v, 5)));
    SPT_TRY(take_buffer(v, 5));
    SPT_TRY(CALL(v, SpGEMMreuse_copy, PATTERNS(v), BUFFER(v, 5)));
    free_buffer(v, 3);
    return SPT_OK;
}

static bool reuses(const spt_instance *instance) {
    return instance->variant.kernel == &spt_cusparse_spgemm_reuse;
}

static cusparseSpGEMMAlg_t algorithm_of(const spt_instance *instance) {
    const int alg = instance->variant.parameters[ALG_AXIS];
    return (cusparseSpGEMMAlg_t)(reuses(instance) || alg == 0 ? alg
                                                              : CUSPARSE_SPGEMM_ALG1 + alg - 1);
}

static bool is_first_product(const spt_instance *instance) {
    return instance->arguments.values[SPT_PHASES_ARGUMENT] != 0;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    spt_cusparse *library = NULL;
    SPT_TRY(spt_cusparse_of(instance->device, &library));
    if (!functions.are_found) {
#define FIND(name) &&spt_find_function(library->module, "cusparse" #name, (void *)&functions.name)
        functions.are_found = true FUNCTIONS(FIND);
    }
    for (int step = 0; step < SPT_MAX_SPGEMM_STEPS; step++) {
        ((vendor_step *)instance->state)[step] =
            (vendor_step){.one = spt_scalar_of(matrix->type, 1, 0),
                          .instance = instance,
                          .library = library,
                          .m = &spt_spgemm_state_of(instance)->steps[step],
                          .alg = algorithm_of(instance),
                          .type = spt_cusparse_type(matrix->type)};
    }
    return spt_cusparse_require(library, functions.are_found, "cusparseSpGEMM");
}

/* Only the interface for reuse has a symbolic phase. The other finds the pattern with the values.
 */
static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    spt_spgemm_state *op = instance->op_state;
    (void)matrix;
    for (int step = 0; reuses(instance) && !is_first_product(instance) && step < op->count;
         step++) {
        op->steps[1].b = op->steps[0].c;
        SPT_TRY(find_reusable_pattern((vendor_step *)instance->state + step));
    }
    return SPT_OK;
}

static spt_status run_reusing(spt_instance *instance, int step) {
    vendor_step *v = (vendor_step *)instance->state + step;
    SPT_TRY(spt_cusparse_of(instance->device, &v->library));
    SPT_TRY(v->values == NULL ? find_reusable_pattern(v) : SPT_OK);
    v->m->c.values = v->values;
    return CALL(v, SpGEMMreuse_compute, PRODUCT(v));
}

/* New values keep the estimates, the buffers and C's arrays. */
static spt_status run(spt_instance *instance, int step) {
    vendor_step *v = (vendor_step *)instance->state + step;
    SPT_TRY(spt_cusparse_of(instance->device, &v->library));
    SPT_TRY(v->values == NULL ? estimate(v) : SPT_OK);
    SPT_TRY(CALL(v, SpGEMM_compute, PRODUCT(v), BUFFER(v, 2)));
    SPT_TRY(v->values == NULL ? take_result(v) : SPT_OK);
    v->m->c.values = v->values;
    SPT_TRY(CALL(v, SpGEMM_copy, PRODUCT(v)));
    if (is_first_product(instance)) {
        free_buffer(v, 1);
        free_buffer(v, 2);
    }
    return SPT_OK;
}

static void destroy(spt_instance *instance) {
    for (int step = 0; step < SPT_MAX_SPGEMM_STEPS; step++) {
        const vendor_step *v = (const vendor_step *)instance->state + step;
        const cusparseSpMatDescr_t matrices[] = {v->a, v->b, v->c};
        if (v->descr != NULL) {
            (void)functions.SpGEMM_destroyDescr(v->descr);
        }
        for (int at = 0; at < SPT_COUNT(matrices) && matrices[at] != NULL; at++) {
            (void)v->library->DestroySpMat(matrices[at]);
        }
    }
}

static const char *chunks_only_alg3(const int *parameters) {
    return parameters[ALG_AXIS] != 3 && parameters[CHUNK_AXIS] != 20 ? "only alg=3 has chunks"
                                                                     : NULL;
}

#define BASELINE(more_flags)                                                                       \
    .format = "csr", .op = SPT_SPGEMM, .device = SPT_CUDA,                                         \
    .caveat = "it takes only sorted rows, and keeps C in its own arrays",                          \
    .flags = SPT_KERNEL_VENDOR | SPT_KERNEL_TIMED_ONLY | (more_flags),                             \
    .state_bytes = SPT_MAX_SPGEMM_STEPS * sizeof(vendor_step), .analyse = analyse,                 \
    .prepare = prepare, .free = destroy

const spt_kernel spt_cusparse_spgemm = {
    BASELINE(SPT_KERNEL_VENDOR_DEFAULT | SPT_KERNEL_NO_GRAPH),
    .name = "cusparse_spgemm",
    .summary =
        "cusparseSpGEMM: its default, or ALG1 to ALG3, the last in chunks of so many percent",
    .axes = {SPT_AXIS("alg", 0, 0, 1, 2, 3), SPT_AXIS("chunk", 20, 2, 20, 50, 100)},
    .sweep = SPT_SWEEP("", "alg=2", "alg=3"), /* the default is ALG1 */
    .conflict = chunks_only_alg3,
    .run = SPT_SPGEMM_RUN(run),
};

const spt_kernel spt_cusparse_spgemm_reuse = {
    BASELINE(0),
    .name = "cusparse_reuse",
    .summary = "cusparseSpGEMMreuse: its default, deterministic or nondeterministic algorithm",
    .axes = {SPT_AXIS("alg", 0, 0, 1, 2)},
    .sweep = SPT_SWEEP("", "alg=1"), /* the default is the nondeterministic one */
    .run = SPT_SPGEMM_RUN(run_reusing),
};
