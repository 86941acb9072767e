#include "adapters/petsc/gpu.h"

#include <petsc/private/matimpl.h>
#include <petsc/private/vecimpl.h>
#include <string.h>

static bool has_type(const void *object, const char *type) {
    const char *name = ((const struct _p_PetscObject *)object)->type_name;
    return name != NULL && strcmp(name, type) == 0;
}

bool spt_petsc_is_cusparse(Mat a) { return SPT_PETSC_CUDA && has_type(a, MATSEQAIJCUSPARSE); }

const struct _MatOps *spt_petsc_ops_of(Mat a) {
    PetscBool is_bound = PETSC_TRUE;
    return spt_petsc_is_cusparse(a) && MatBoundToCPU(a, &is_bound) == PETSC_SUCCESS && !is_bound
               ? spt_petsc.cuda_ops
               : spt_petsc.host_ops;
}

#if SPT_PETSC_CUDA
#include <petscdevice.h>
#include <pthread.h>
#include <stdlib.h>

/* Like the CPU's, it lasts as long as the process. */
static spt_context *gpu;

/* A process's first plan loads the GPU's code, which takes as long as hundreds of products. So a
 * thread makes a small one while the program assembles. It has the context until it is joined. */
static struct {
    pthread_t thread;
    bool has_started;
    pthread_once_t joining;
    spt_plan *plan; /* destroying it waits for the whole GPU, so the thread leaves that */
} loader = {.joining = PTHREAD_ONCE_INIT};

static void *load_code(PETSC_UNUSED void *nothing) {
    enum { ROWS = 4096 };
    static PetscInt indices[ROWS + 1];
    static PetscScalar values[ROWS];
    for (PetscInt at = 0; at <= ROWS; at++) {
        indices[at] = at;
    }
    const spt_csr diagonal = {.rows = ROWS,
                              .cols = ROWS,
                              .nnz = ROWS,
                              .row_ptr = indices,
                              .col_idx = indices,
                              .values = values,
                              .value_type = SPT_PETSC_VALUE_TYPE,
                              .index_type = SPT_PETSC_INDEX_TYPE};
    (void)spt_plan_create(&loader.plan, gpu, &diagonal, NULL); /* a real plan reports any fault */
    return NULL;
}

static void join_loader(void) { (void)pthread_join(loader.thread, NULL); }

static void await_loader(void) {
    if (loader.has_started) {
        (void)pthread_once(&loader.joining, join_loader);
    }
}

static PetscErrorCode finish_loading(void) {
    await_loader();
    spt_plan_destroy(loader.plan);
    loader.plan = NULL;
    return PETSC_SUCCESS;
}

/* A child would inherit the locks that the thread holds, and an exit would unload CUDA under it. */
static PetscErrorCode start_loading(void) {
    loader.has_started = atexit(await_loader) == 0 &&
                         pthread_atfork(await_loader, NULL, NULL) == 0 &&
                         pthread_create(&loader.thread, NULL, load_code, NULL) == 0;
    return PetscRegisterFinalize(finish_loading);
}

static PetscErrorCode open_gpu(void) {
    PetscDeviceContext current = NULL;
    PetscDevice device = NULL;
    PetscInt id = 0;
    char name[32];
    PetscCall(PetscDeviceContextGetCurrentContext(&current));
    PetscCall(PetscDeviceContextGetDevice(current, &device));
    PetscCall(PetscDeviceGetDeviceId(device, &id));
    PetscCall(PetscSNPrintf(name, sizeof name, "cuda:%d", (int)id));
    if (spt_context_create(&gpu, name) != SPT_OK) {
        PetscCall(PetscInfo(NULL, "sparsetune leaves the GPU to PETSc: %s\n", spt_last_error()));
    } else if (id == 0 && !spt_petsc.dumps) { /* a new thread would start GPU 0 beside another */
        PetscCall(start_loading());
    }
    return PETSC_SUCCESS;
}

/* Asked only of CUDA objects, so a program without any never starts the GPU. */
static bool has_gpu(void) {
    static bool has_tried;
    if (!has_tried) {
        has_tried = true;
        return open_gpu() == PETSC_SUCCESS && gpu != NULL;
    }
    return gpu != NULL;
}

spt_location spt_petsc_mat_location(Mat a) {
    return spt_petsc_is_cusparse(a) && !a->boundtocpu && has_gpu() ? SPT_DEVICE : SPT_HOST;
}

spt_location spt_petsc_vec_location(Vec x) {
    const bool is_cuda = has_type(x, VECSEQCUDA) || has_type(x, VECMPICUDA);
    return is_cuda && !x->boundtocpu && has_gpu() ? SPT_DEVICE : SPT_HOST;
}
#else
spt_location spt_petsc_mat_location(PETSC_UNUSED Mat a) { return SPT_HOST; }

spt_location spt_petsc_vec_location(PETSC_UNUSED Vec x) { return SPT_HOST; }
#endif

void spt_petsc_distrust_device(PETSC_UNUSED Mat a) {
#if SPT_PETSC_CUDA
    if (spt_petsc_is_cusparse(a) && a->offloadmask == PETSC_OFFLOAD_BOTH) {
        a->offloadmask = PETSC_OFFLOAD_CPU;
    }
#endif
}

PetscErrorCode spt_petsc_context(PETSC_UNUSED spt_location location, spt_context **context) {
    *context = spt_petsc.context;
#if SPT_PETSC_CUDA
    if (location == SPT_DEVICE) {
        PetscDeviceContext current = NULL;
        void *place_of_stream = NULL;
        PetscCall(finish_loading());
        PetscCall(PetscDeviceContextGetCurrentContext(&current));
        PetscCall(PetscDeviceContextGetStreamHandle(current, &place_of_stream));
        SPT_PETSC_TRY(spt_context_set_stream(gpu, *(void **)place_of_stream));
        *context = gpu;
    }
#endif
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_get_array(Vec x, spt_location location, spt_petsc_access access,
                                   PetscScalar **array) {
    const PetscScalar **input = (const PetscScalar **)array;
    if (location == SPT_HOST) {
        return access == SPT_PETSC_READ    ? VecGetArrayRead(x, input)
               : access == SPT_PETSC_WRITE ? VecGetArrayWrite(x, array)
                                           : VecGetArray(x, array);
    }
    PetscCheck(spt_petsc_vec_location(x) == SPT_DEVICE, PETSC_COMM_SELF, PETSC_ERR_ARG_WRONG,
               "sparsetune: the matrix is on the GPU, but a vector is not; use -vec_type cuda");
    return access == SPT_PETSC_READ    ? VecGetArrayReadAndMemType(x, input, NULL)
           : access == SPT_PETSC_WRITE ? VecGetArrayWriteAndMemType(x, array, NULL)
                                       : VecGetArrayAndMemType(x, array, NULL);
}

PetscErrorCode spt_petsc_restore_array(Vec x, spt_location location, spt_petsc_access access,
                                       PetscScalar **array) {
    const PetscScalar **input = (const PetscScalar **)array;
    if (location == SPT_HOST) {
        return access == SPT_PETSC_READ    ? VecRestoreArrayRead(x, input)
               : access == SPT_PETSC_WRITE ? VecRestoreArrayWrite(x, array)
                                           : VecRestoreArray(x, array);
    }
    return access == SPT_PETSC_READ ? VecRestoreArrayReadAndMemType(x, input)
                                    : VecRestoreArrayAndMemType(x, array);
}

PetscErrorCode spt_petsc_allocate(spt_location location, size_t bytes, const void *contents,
                                  Vec *owner, void **memory) {
    const PetscInt length = (PetscInt)(bytes / sizeof(PetscScalar)) + 1;
    PetscScalar *array = NULL;
    PetscCall(VecCreate(PETSC_COMM_SELF, owner));
    PetscCall(VecSetSizes(*owner, length, length));
    PetscCall(VecSetType(*owner, location == SPT_DEVICE ? VECSEQCUDA : VECSEQ));
    if (contents != NULL) {
        PetscCall(VecGetArray(*owner, &array));
        memcpy(array, contents, bytes);
        PetscCall(VecRestoreArray(*owner, &array));
    }
    PetscCall(spt_petsc_get_array(*owner, location, SPT_PETSC_MODIFY, &array));
    *memory = array;
    return spt_petsc_restore_array(*owner, location, SPT_PETSC_MODIFY, &array);
}

PetscErrorCode spt_petsc_create_empty_vec(MPI_Comm comm, PETSC_UNUSED spt_location location,
                                          PetscInt length, Vec *x) {
#if SPT_PETSC_CUDA
    if (location == SPT_DEVICE) {
        return VecCreateSeqCUDAWithArray(comm, 1, length, NULL, x);
    }
#endif
    return VecCreateSeqWithArray(comm, 1, length, NULL, x);
}

PetscErrorCode spt_petsc_lend_array(Vec x, PETSC_UNUSED spt_location location,
                                    const PetscScalar *array) {
#if SPT_PETSC_CUDA
    if (location == SPT_DEVICE) {
        return array != NULL ? VecCUDAPlaceArray(x, array) : VecCUDAResetArray(x);
    }
#endif
    return array != NULL ? VecPlaceArray(x, array) : VecResetArray(x);
}

/* PETSc's GPU timer waits for the device only under -log_view_gpu_time. */
PetscErrorCode spt_petsc_event_begin(PetscLogEvent event, PETSC_UNUSED spt_location location) {
    PetscCall(PetscLogEventBegin(event, 0, 0, 0, 0));
#if SPT_PETSC_CUDA
    PetscCall(location == SPT_DEVICE ? PetscLogGpuTimeBegin() : PETSC_SUCCESS);
#endif
    return PETSC_SUCCESS;
}

PetscErrorCode spt_petsc_event_end(PetscLogEvent event, spt_location location, double flops) {
#if SPT_PETSC_CUDA
    PetscCall(location == SPT_DEVICE ? PetscLogGpuTimeEnd() : PETSC_SUCCESS);
    PetscCall(location == SPT_DEVICE ? PetscLogGpuFlops(flops) : PETSC_SUCCESS);
#endif
    PetscCall(location == SPT_HOST ? PetscLogFlops(flops) : PETSC_SUCCESS);
    PetscCall(PetscLogEventEnd(event, 0, 0, 0, 0));
    return PETSC_SUCCESS;
}
