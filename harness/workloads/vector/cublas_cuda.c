/* cuBLAS gets its best case: a workspace of its own, and results left on the device. Its routines
 * differ among the types only in what their pointers point to, so they are declared here once. */
#include <cuda_runtime_api.h>
#include <stdio.h>

#include "core/symbol.h"
#include "harness/workloads/vector/cublas_loops.h"
#include "harness/workloads/vector/vendor.h"

enum { POINTERS_ON_DEVICE = 1, SIDE_LEFT = 0 };
enum { WORKSPACE_BYTES = 32 << 20 }; /* what its manual advises on Hopper */

typedef struct cublas {
    int (*create)(void **handle);
    int (*destroy)(void *handle);
    int (*set_stream)(void *handle, void *stream);
    int (*set_workspace)(void *handle, void *workspace, size_t bytes);
    int (*set_pointer_mode)(void *handle, int mode);
    const char *(*status_string)(int status);
    union {
        int (*dot)(void *handle, int n, const void *x, int incx, const void *y, int incy,
                   void *result);
        int (*reduce)(void *handle, int n, const void *x, int incx, void *result);
        int (*scal)(void *handle, int n, const void *alpha, void *x, int incx);
        int (*axpy)(void *handle, int n, const void *alpha, const void *x, int incx, void *y,
                    int incy);
        int (*dgmm)(void *handle, int side, int m, int n, const void *a, int lda, const void *x,
                    int incx, void *c, int ldc);
    } routine;

    void *handle;
    void *stream; /* the handle's */
    char *workspace;
    int32_t *position;
} cublas;

/* By type. cuBLAS's complex asum and amax take |re| + |im|, which is not the modulus. */
static const char *const routines[SPT_VECTOR_TUNED][4] = {
    [SPT_VECTOR_DOT] = {"Sdot_v2", "Ddot_v2", "Cdotu_v2", "Zdotu_v2"},
    [SPT_VECTOR_DOTC] = {"Sdot_v2", "Ddot_v2", "Cdotc_v2", "Zdotc_v2"},
    [SPT_VECTOR_NRM2] = {"Snrm2_v2", "Dnrm2_v2", "Scnrm2_v2", "Dznrm2_v2"},
    [SPT_VECTOR_ASUM] = {"Sasum_v2", "Dasum_v2"},
    [SPT_VECTOR_AMAX] = {"Isamax_v2", "Idamax_v2"},
    [SPT_VECTOR_SCAL] = {"Sscal_v2", "Dscal_v2", "Cscal_v2", "Zscal_v2"},
    [SPT_VECTOR_AXPBY] = {"Saxpy_v2", "Daxpy_v2", "Caxpy_v2", "Zaxpy_v2"},
    [SPT_VECTOR_AXY] = {"Sdgmm", "Ddgmm", "Cdgmm", "Zdgmm"}};

static const char *routine_for(spt_vector_op op, spt_value_type type) {
    switch (type) {
    case SPT_F32:
    case SPT_F64:
    case SPT_C64:
    case SPT_C128:
        return routines[op][type - SPT_F32];
    case SPT_F16:
    case SPT_BF16:
        break;
    }
    return NULL;
}

static spt_status passed(const cublas *c, int status) {
    SPT_CHECK(status == 0, SPT_ERROR_DEVICE, "cuBLAS: %s", c->status_string(status));
    return SPT_OK;
}

/* By the loader's own search, then where toolkits usually are. It is never closed. */
static spt_status open_module(void **module) {
    static const char *const folders[] = {"", "/usr/local/cuda/lib64/", SPT_CUDA_LIBRARY_DIR "/"};
    for (int at = 0; at < SPT_COUNT(folders) && *module == NULL; at++) {
        char path[sizeof SPT_CUDA_LIBRARY_DIR + 64];
        (void)snprintf(path, sizeof path, "%slibcublas.so.%d", folders[at], CUDART_VERSION / 1000);
        *module = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    SPT_CHECK(*module != NULL, SPT_ERROR_DECLINED,
              "cuBLAS was not found; put libcublas.so.%d on LD_LIBRARY_PATH",
              CUDART_VERSION / 1000);
    return SPT_OK;
}

static spt_status find(void *module, const char *name, void *function) {
    char symbol[64];
    (void)snprintf(symbol, sizeof symbol, "cublas%s", name);
    SPT_CHECK(spt_find_function(module, symbol, function), SPT_ERROR_DECLINED,
              "the installed cuBLAS has no %s", symbol);
    return SPT_OK;
}

static spt_status analyse(spt_instance *instance, const spt_matrix *matrix) {
    const spt_vector_call *call = spt_call_of(instance);
    const char *routine = routine_for(call->op, matrix->type);
    cublas *c = instance->state;
    void *module = NULL;
    SPT_CHECK(routine != NULL, SPT_ERROR_DECLINED, "cuBLAS takes |re| + |im|, not the modulus");
    SPT_TRY(open_module(&module));
    SPT_TRY(find(module, "Create_v2", (void *)&c->create));
    SPT_TRY(find(module, "Destroy_v2", (void *)&c->destroy));
    SPT_TRY(find(module, "SetStream_v2", (void *)&c->set_stream));
    SPT_TRY(find(module, "SetWorkspace_v2", (void *)&c->set_workspace));
    SPT_TRY(find(module, "SetPointerMode_v2", (void *)&c->set_pointer_mode));
    SPT_TRY(find(module, "GetStatusString", (void *)&c->status_string));
    SPT_TRY(find(module, routine, &c->routine));
    SPT_TRY(SPT_RESERVE(&instance->memory, SPT_KEPT, c->position, 1));
    return SPT_RESERVE(&instance->memory, SPT_KEPT, c->workspace, WORKSPACE_BYTES);
}

/* Setting the stream takes the workspace away. */
static spt_status use_stream(cublas *c, void *stream) {
    SPT_TRY(passed(c, c->set_stream(c->handle, stream)));
    c->stream = stream;
    return passed(c, c->set_workspace(c->handle, c->workspace, WORKSPACE_BYTES));
}

static spt_status prepare(spt_instance *instance, const spt_matrix *matrix) {
    const spt_vector_call *call = spt_call_of(instance);
    cublas *c = instance->state;
    (void)matrix;
    SPT_TRY(passed(c, c->create(&c->handle)));
    SPT_TRY(use_stream(c, instance->device->stream));
    return call->result != NULL ? passed(c, c->set_pointer_mode(c->handle, POINTERS_ON_DEVICE))
                                : SPT_OK;
}

/* cuBLAS has no batched reductions, so each vector takes a call. */
static spt_status reduce_each(const spt_instance *instance, const spt_vector_call *call) {
    const cublas *c = instance->state;
    const int n = (int)call->shape.length;
    const int64_t stride = call->shape.pitch * spt_value_bytes(instance->types.vector);
    for (int64_t k = 0; k < call->shape.count; k++) {
        const char *x = (const char *)call->inputs[0] + k * stride;
        void *result = (char *)call->result + k * spt_vector_result_bytes(call);
        if (call->op == SPT_VECTOR_DOT || call->op == SPT_VECTOR_DOTC) {
            const char *y = (const char *)call->inputs[1] + k * stride;
            SPT_TRY(passed(c, c->routine.dot(c->handle, n, x, 1, y, 1, result)));
        } else if (call->op == SPT_VECTOR_AMAX) {
            SPT_TRY(passed(c, c->routine.reduce(c->handle, n, x, 1, c->position)));
            SPT_TRY(fetch_largest(
                instance->device,
                &(largest_element){instance->types.vector, x, c->position, result}, 1));
        } else {
            SPT_TRY(passed(c, c->routine.reduce(c->handle, n, x, 1, result)));
        }
    }
    return SPT_OK;
}

/* An operand's vectors lie end to end, so one elementwise call serves them all. */
static spt_status run(spt_instance *instance, const spt_vector_call *call) {
    const int n = (int)(call->shape.length * call->shape.count);
    const void *x = call->inputs[0];
    const void *y = call->inputs[1];
    void *out = call->outputs[0];
    cublas *c = instance->state;
    SPT_TRY(c->stream != instance->device->stream ? use_stream(c, instance->device->stream)
                                                  : SPT_OK);
    switch (call->op) {
    case SPT_VECTOR_SCAL:
        return passed(c, c->routine.scal(c->handle, n, call->scalars[0], out, 1));
    case SPT_VECTOR_AXPBY:
        return passed(c, c->routine.axpy(c->handle, n, call->scalars[0], x, 1, out, 1));
    case SPT_VECTOR_AXY:
        return passed(c, c->routine.dgmm(c->handle, SIDE_LEFT, n, 1, y, n, x, 1, out, n));
    default:
        return reduce_each(instance, call);
    }
}

static void release(spt_instance *instance) {
    const cublas *c = instance->state;
    if (c->handle != NULL) {
        (void)c->destroy(c->handle);
    }
}

#define CUBLAS(NAME, what)                                                                         \
    {SPT_VECTOR_BASELINE(NAME),     .name = "cublas",   .summary = (what),                         \
     .state_bytes = sizeof(cublas), .analyse = analyse, .prepare = prepare,                        \
     .run = SPT_VECTOR_RUN(run),    .free = release}

const spt_kernel spt_cublas_kernels[SPT_CUBLAS_KERNELS] = {
    CUBLAS(DOT, "cuBLAS's dot or dotu"),
    CUBLAS(DOTC, "cuBLAS's dot or dotc"),
    CUBLAS(NRM2, "cuBLAS's nrm2"),
    CUBLAS(ASUM, "cuBLAS's asum, for real types"),
    CUBLAS(AMAX, "cuBLAS's iamax and a launch that fetches the element, for real types"),
    CUBLAS(SCAL, "cuBLAS's scal"),
    CUBLAS(AXPBY, "cuBLAS's axpy"),
    CUBLAS(AXY, "cuBLAS's dgmm on one column")};
