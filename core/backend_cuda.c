/* An NVIDIA GPU as a device, through CUDA's runtime. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"
#include "core/clock.h"
#include "core/gpu.h"

spt_status spt_cuda_status(cudaError_t error, const char *what) {
    if (error == cudaSuccess) {
        return SPT_OK;
    }
    (void)cudaGetLastError(); /* reported here, so that no later call is blamed */
    return SPT_FAIL(error == cudaErrorMemoryAllocation ? SPT_ERROR_MEMORY : SPT_ERROR_DEVICE,
                    "CUDA: %.*s: %s", (int)strcspn(what, "("), what, cudaGetErrorString(error));
}

int spt_cuda_device_count(void) {
    int count = 0;
    return !spt_gpus_are_inherited() && cudaGetDeviceCount(&count) == cudaSuccess ? count : 0;
}

static spt_status refuse_child(int ordinal) {
    return SPT_FAIL(SPT_ERROR_DEVICE,
                    "cuda:%d is not available: CUDA does not work in a process that was forked "
                    "after using it; fork first, start a new program, or use the device cpu",
                    ordinal);
}

static spt_status enter_cuda(spt_device *device, int *previous) {
    SPT_TRY(spt_gpus_are_inherited() ? refuse_child(device->ordinal) : SPT_OK);
    SPT_TRY(SPT_CUDA_CALL(cudaGetDevice(previous)));
    return *previous == device->ordinal ? SPT_OK : SPT_CUDA_CALL(cudaSetDevice(device->ordinal));
}

static void leave_cuda(spt_device *device, int previous) {
    (void)device;
    (void)cudaSetDevice(previous);
}

static spt_status check_presence(int ordinal) {
    int count = 0;
    SPT_TRY(spt_gpus_are_inherited() ? refuse_child(ordinal) : SPT_OK);
    const cudaError_t error = cudaGetDeviceCount(&count);
    SPT_CHECK(error != cudaErrorInitializationError, SPT_ERROR_DEVICE,
              "cuda:%d is not available: CUDA did not start, as in a process that was forked "
              "after using it (%s); use the device cpu",
              ordinal, cudaGetErrorString(error));
    SPT_CHECK(error == cudaSuccess, SPT_ERROR_DEVICE,
              "cuda:%d is not available: no usable GPU or driver (%s); use the device cpu", ordinal,
              cudaGetErrorString(error));
    SPT_CHECK(ordinal < count, SPT_ERROR_DEVICE,
              "cuda:%d is not available: this machine has %d GPU(s), numbered from 0", ordinal,
              count);
    return SPT_OK;
}

static void write_version(char *text, size_t size, int version) {
    (void)snprintf(text, size, "%d.%d", version / 1000, version % 1000 / 10);
}

static spt_status describe(spt_device *device) {
    const struct cudaDeviceProp *card = &device->gpu->card;
    int driver = 0;
    SPT_TRY(SPT_CUDA_CALL(cudaDriverGetVersion(&driver)));
    (void)snprintf(device->model, sizeof device->model, "%.127s", card->name);
    write_version(device->driver, sizeof device->driver, driver);
    write_version(device->runtime, sizeof device->runtime, CUDART_VERSION);
    device->processors = card->multiProcessorCount;
    device->compute_capability = card->major * 10 + card->minor;
    device->cache_bytes = card->l2CacheSize;
    device->shared_bytes = (int64_t)card->sharedMemPerBlockOptin;
    device->memory_bytes = (int64_t)card->totalGlobalMem;
    return SPT_OK;
}

static spt_status check_code(spt_device *device) {
    int architecture = 0;
    const cudaError_t error = spt_cuda_probe(&architecture);
    const char *chaining = getenv("SPARSETUNE_CHAINING");
    device->chains = chaining == NULL || strcmp(chaining, "0") != 0;
    device->can_overlap = device->chains && architecture >= 90;
    if (error != cudaErrorNoKernelImageForDevice && error != cudaErrorInvalidDeviceFunction &&
        error != cudaErrorUnsupportedPtxVersion) {
        return spt_cuda_status(error, "starting the GPU");
    }
    (void)cudaGetLastError();
    return SPT_FAIL(SPT_ERROR_DEVICE,
                    "this build has no code for %s (it was built for " SPT_CUDA_ARCHITECTURES
                    "); rebuild with -DCMAKE_CUDA_ARCHITECTURES=%d",
                    device->model, device->compute_capability);
}

static spt_status start(spt_device *device) {
    SPT_TRY(spt_gpu_acquire(&device->gpu, device->ordinal));
    device->stream = device->own_stream = device->gpu->own_stream;
    SPT_TRY(describe(device));
    return check_code(device);
}

static void close_cuda(spt_device *device) { spt_gpu_release(device->gpu); }

static spt_status open_cuda(spt_device *device) {
    int previous = 0;
    SPT_TRY(check_presence(device->ordinal));
    SPT_TRY(spt_device_enter(device, &previous));
    const spt_status status = start(device);
    if (status != SPT_OK) {
        close_cuda(device);
    }
    spt_device_leave(device, previous);
    return status;
}

static spt_status explain_alloc(const spt_device *device, size_t bytes, spt_status status) {
    SPT_CHECK(status != SPT_ERROR_MEMORY, status, "%s is out of memory: no room for %zu bytes",
              device->model, bytes);
    return status;
}

static spt_status alloc_cuda(spt_device *device, void **memory, size_t bytes, bool is_scratch) {
    return explain_alloc(device, bytes,
                         spt_gpu_alloc(device->gpu, device->stream, memory, bytes, is_scratch));
}

static void free_cuda(spt_device *device, void *memory) {
    spt_gpu_free(device->gpu, device->stream, memory);
}

static bool has_pools_cuda(const spt_device *device) { return device->gpu->pool != NULL; }

static spt_status alloc_async_cuda(spt_device *device, void **memory, size_t bytes) {
    return explain_alloc(device, bytes,
                         spt_gpu_alloc_async(device->gpu, device->stream, memory, bytes));
}

static void free_async_cuda(spt_device *device, void *memory) {
    spt_gpu_free_async(device->stream, memory);
}

static void trim_cuda(spt_device *device) { spt_gpu_trim(device->gpu); }

static spt_status keep_freed_cuda(spt_device *device) {
    device->gpu->keeps_freed_memory = true;
    return SPT_OK;
}

static spt_side_stream enter_side_stream(spt_device *device) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    const spt_side_stream side = {device->stream, (int)mode};
    device->stream = device->gpu->side_stream;
    return side;
}

static spt_status leave_side_stream(spt_device *device, spt_side_stream side) {
    const spt_status status = spt_device_sync(device);
    enum cudaStreamCaptureMode mode = (enum cudaStreamCaptureMode)side.capture_mode;
    spt_gpu_trim(device->gpu);
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    device->stream = side.previous;
    return status;
}

static spt_status copy_cuda(spt_device *device, void *to, const void *from, size_t bytes) {
    return SPT_CUDA_CALL(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, device->stream));
}

static spt_status fill_cuda(spt_device *device, void *memory, int byte, size_t bytes) {
    return SPT_CUDA_CALL(cudaMemsetAsync(memory, byte, bytes, device->stream));
}

static spt_status sync_cuda(spt_device *device) {
    return SPT_CUDA_CALL(cudaStreamSynchronize(device->stream));
}

/* Trying ruins a capture. The default stream tells of one on any blocking stream, but CUDA has no
 * such question for all streams, and the caller's may be gone. */
static spt_status sync_all_cuda(spt_device *device) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    SPT_TRY(SPT_CUDA_CALL(cudaStreamIsCapturing(cudaStreamLegacy, &capture)));
    (void)pthread_mutex_lock(&device->gpu->capture_lock);
    const spt_status status = SPT_CUDA_CALL(cudaDeviceSynchronize());
    (void)pthread_mutex_unlock(&device->gpu->capture_lock);
    return status;
}

static bool is_capturing_cuda(spt_device *device) {
    enum cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    return SPT_CUDA_CALL(cudaStreamIsCapturing(device->stream, &capture)) == SPT_OK &&
           capture != cudaStreamCaptureStatusNone;
}

static bool reaches_cuda(spt_device *device, const void *pointer) {
    struct cudaPointerAttributes found;
    if (cudaPointerGetAttributes(&found, pointer) != cudaSuccess) {
        (void)cudaGetLastError();
        return false;
    }
    return found.type == cudaMemoryTypeDevice ? found.device == device->ordinal
                                              : found.type != cudaMemoryTypeUnregistered;
}

static spt_status time_between(spt_device *device, const cudaEvent_t events[2], spt_work before,
                               spt_work work, int calls, double *us) {
    float ms = 0;
    SPT_TRY(spt_repeat(before, before.call != NULL));
    SPT_TRY(SPT_CUDA_CALL(cudaEventRecord(events[0], device->stream)));
    SPT_TRY(spt_repeat(work, calls));
    SPT_TRY(SPT_CUDA_CALL(cudaEventRecord(events[1], device->stream)));
    SPT_TRY(SPT_CUDA_CALL(cudaEventSynchronize(events[1])));
    SPT_TRY(SPT_CUDA_CALL(cudaEventElapsedTime(&ms, events[0], events[1])));
    *us = 1e3 * ms;
    return SPT_OK;
}

static spt_status time_cuda(spt_device *device, spt_work before, spt_work work, int calls,
                            double *us) {
    cudaEvent_t events[2];
    SPT_TRY(SPT_CUDA_CALL(cudaEventCreate(&events[0])));
    spt_status status = SPT_CUDA_CALL(cudaEventCreate(&events[1]));
    if (status == SPT_OK) {
        status = time_between(device, events, before, work, calls, us);
        (void)cudaEventDestroy(events[1]);
    }
    (void)cudaEventDestroy(events[0]);
    return status;
}

/* Captures on the library's own stream, since CUDA's default stream cannot be captured. */
static spt_status capture(spt_device *device, spt_work work, cudaGraph_t *graph) {
    SPT_TRY(SPT_CUDA_CALL(
        cudaStreamBeginCapture(device->own_stream, cudaStreamCaptureModeThreadLocal)));
    void *stream = device->stream;
    device->stream = device->own_stream;
    const spt_status status = work.call(work.argument);
    device->stream = stream;
    const cudaError_t ended = cudaStreamEndCapture(device->own_stream, graph);
    if (status != SPT_OK) {
        (void)cudaGetLastError();
        return status;
    }
    return spt_cuda_status(ended, "capturing a graph");
}

static spt_status record_cuda(spt_device *device, spt_work work, void **recorded) {
    cudaGraph_t graph = NULL;
    cudaGraphExec_t ready = NULL;
    (void)pthread_mutex_lock(&device->gpu->capture_lock);
    spt_status status = capture(device, work, &graph);
    (void)pthread_mutex_unlock(&device->gpu->capture_lock);
    if (status == SPT_OK) {
        status = SPT_CUDA_CALL(cudaGraphInstantiate(&ready, graph, 0));
    }
    if (status == SPT_OK) { /* or else the first replay would pay for it */
        status = SPT_CUDA_CALL(cudaGraphUpload(ready, device->stream));
    }
    if (graph != NULL) {
        (void)cudaGraphDestroy(graph);
    }
    if (status != SPT_OK && ready != NULL) {
        (void)cudaGraphExecDestroy(ready);
    }
    *recorded = status == SPT_OK ? ready : NULL;
    return status;
}

static spt_status replay_cuda(spt_device *device, void *graph) {
    return SPT_CUDA_CALL(cudaGraphLaunch(graph, device->stream));
}

static void forget_cuda(void *graph) { (void)cudaGraphExecDestroy(graph); }

const spt_backend spt_cuda_backend = {
    .open = open_cuda,
    .close = close_cuda,
    .enter = enter_cuda,
    .leave = leave_cuda,
    .alloc = alloc_cuda,
    .free = free_cuda,
    .has_pools = has_pools_cuda,
    .alloc_async = alloc_async_cuda,
    .free_async = free_async_cuda,
    .trim = trim_cuda,
    .keep_freed_memory = keep_freed_cuda,
    .enter_side_stream = enter_side_stream,
    .leave_side_stream = leave_side_stream,
    .copy = copy_cuda,
    .fill = fill_cuda,
    .sync = sync_cuda,
    .sync_all = sync_all_cuda,
    .is_capturing = is_capturing_cuda,
    .reaches = reaches_cuda,
    .time = time_cuda,
    .read_through = spt_cuda_read_through,
    .record = record_cuda,
    .replay = replay_cuda,
    .forget = forget_cuda,
    .scan = spt_cuda_scan,
    .sort = spt_cuda_sort,
};
