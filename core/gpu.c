#include "core/gpu.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* Smaller scratch arrays share the main pool, so that small plans need only one. */
    LARGE_SCRATCH_BYTES = 1 << 20,
    /* What a trimmed pool keeps unused, so that small plans make no calls to the driver. */
    SPARE_BYTES = 64 << 20
};

static pthread_mutex_t gpus_lock = PTHREAD_MUTEX_INITIALIZER;
static spt_gpu *gpus;
static bool inherited;

static void note_fork(void) { inherited = true; }
static void watch_forks(void) { (void)pthread_atfork(NULL, NULL, note_fork); }

bool spt_gpus_are_inherited(void) { return inherited; }

/* Left to itself, a pool would give memory back at each of a conversion's many waits. */
static spt_status create_pool(cudaMemPool_t *pool, int ordinal) {
    const struct cudaMemPoolProps properties = {
        .allocType = cudaMemAllocationTypePinned,
        .location = {.type = cudaMemLocationTypeDevice, .id = ordinal}};
    uint64_t all = UINT64_MAX;
    SPT_TRY(SPT_CUDA_CALL(cudaMemPoolCreate(pool, &properties)));
    return SPT_CUDA_CALL(cudaMemPoolSetAttribute(*pool, cudaMemPoolAttrReleaseThreshold, &all));
}

static spt_status start(spt_gpu *gpu) {
    SPT_TRY(SPT_CUDA_CALL(cudaGetDeviceProperties(&gpu->card, gpu->ordinal)));
    SPT_TRY(SPT_CUDA_CALL(cudaStreamCreateWithFlags(&gpu->own_stream, cudaStreamNonBlocking)));
    SPT_TRY(SPT_CUDA_CALL(cudaStreamCreateWithFlags(&gpu->side_stream, cudaStreamNonBlocking)));
    int has_pools = 0;
    SPT_TRY(SPT_CUDA_CALL(
        cudaDeviceGetAttribute(&has_pools, cudaDevAttrMemoryPoolsSupported, gpu->ordinal)));
    const char *wanted = getenv("SPARSETUNE_MEMORY_POOLS");
    if (has_pools == 0 || (wanted != NULL && strcmp(wanted, "0") == 0)) {
        return SPT_OK;
    }
    SPT_TRY(create_pool(&gpu->pool, gpu->ordinal));
    return create_pool(&gpu->scratch_pool, gpu->ordinal);
}

static void stop(spt_gpu *gpu) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed; /* the program may capture */
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    const cudaStream_t streams[] = {gpu->own_stream, gpu->side_stream};
    const cudaMemPool_t pools[] = {gpu->pool, gpu->scratch_pool};
    for (int at = 0; at < SPT_COUNT(streams) && streams[at] != NULL; at++) {
        (void)cudaStreamSynchronize(streams[at]);
        (void)cudaStreamDestroy(streams[at]);
    }
    for (int at = 0; at < SPT_COUNT(pools) && pools[at] != NULL; at++) {
        (void)cudaMemPoolDestroy(pools[at]);
    }
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    free(gpu);
}

/* Where the list has that GPU, or else its end. */
static spt_gpu **place_of(int ordinal) {
    spt_gpu **place = &gpus;
    while (*place != NULL && (*place)->ordinal != ordinal) {
        place = &(*place)->next;
    }
    return place;
}

static spt_status create(spt_gpu **place, int ordinal) {
    spt_gpu *gpu = malloc(sizeof *gpu);
    SPT_CHECK(gpu != NULL, SPT_ERROR_MEMORY, "out of host memory while opening a GPU");
    *gpu = (spt_gpu){.capture_lock = PTHREAD_MUTEX_INITIALIZER, .ordinal = ordinal};
    const spt_status status = start(gpu);
    if (status != SPT_OK) {
        stop(gpu);
        return status;
    }
    *place = gpu;
    return SPT_OK;
}

spt_status spt_gpu_acquire(spt_gpu **gpu, int ordinal) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    (void)pthread_once(&once, watch_forks);
    (void)pthread_mutex_lock(&gpus_lock);
    spt_gpu **place = place_of(ordinal);
    const spt_status status = *place == NULL ? create(place, ordinal) : SPT_OK;
    *gpu = *place;
    if (*gpu != NULL) {
        (*gpu)->users++;
    }
    (void)pthread_mutex_unlock(&gpus_lock);
    return status;
}

void spt_gpu_release(spt_gpu *gpu) {
    (void)pthread_mutex_lock(&gpus_lock);
    if (gpu != NULL && --gpu->users == 0) {
        *place_of(gpu->ordinal) = gpu->next;
        stop(gpu);
    }
    (void)pthread_mutex_unlock(&gpus_lock);
}

static uint64_t pool_bytes(cudaMemPool_t pool, enum cudaMemPoolAttr which) {
    uint64_t bytes = 0;
    (void)cudaMemPoolGetAttribute(pool, which, &bytes);
    return bytes;
}

static void trim_pools(const spt_gpu *gpu, uint64_t spare_bytes) {
    const cudaMemPool_t pools[] = {gpu->pool, gpu->scratch_pool};
    for (int at = 0; at < SPT_COUNT(pools) && pools[at] != NULL; at++) {
        const uint64_t used = pool_bytes(pools[at], cudaMemPoolAttrUsedMemCurrent);
        if (pool_bytes(pools[at], cudaMemPoolAttrReservedMemCurrent) > used + spare_bytes) {
            (void)cudaMemPoolTrimTo(pools[at], used + spare_bytes);
        }
    }
}

int64_t spt_gpu_free_bytes(const spt_gpu *gpu) {
    const cudaMemPool_t pools[] = {gpu->pool, gpu->scratch_pool};
    size_t bytes = 0;
    size_t total = 0;
    (void)cudaMemGetInfo(&bytes, &total);
    for (int at = 0; at < SPT_COUNT(pools) && pools[at] != NULL; at++) {
        bytes += pool_bytes(pools[at], cudaMemPoolAttrReservedMemCurrent) -
                 pool_bytes(pools[at], cudaMemPoolAttrUsedMemCurrent);
    }
    return (int64_t)bytes;
}

void spt_gpu_trim(spt_gpu *gpu) {
    if (!gpu->keeps_freed_memory) {
        trim_pools(gpu, SPARE_BYTES);
    }
}

static cudaMemPool_t pool_for(const spt_gpu *gpu, size_t bytes, bool is_scratch) {
    return is_scratch && bytes >= LARGE_SCRATCH_BYTES ? gpu->scratch_pool : gpu->pool;
}

spt_status spt_gpu_alloc(spt_gpu *gpu, cudaStream_t stream, void **memory, size_t bytes,
                         bool is_scratch) {
    if (gpu->pool == NULL) {
        return SPT_CUDA_CALL(cudaMalloc(memory, bytes));
    }
    cudaMemPool_t pool = pool_for(gpu, bytes, is_scratch);
    const spt_status status = SPT_CUDA_CALL(cudaMallocFromPoolAsync(memory, bytes, pool, stream));
    if (status != SPT_ERROR_MEMORY) {
        return status;
    }
    SPT_TRY(SPT_CUDA_CALL(cudaStreamSynchronize(stream))); /* the other pool may have the room */
    trim_pools(gpu, 0);
    return SPT_CUDA_CALL(cudaMallocFromPoolAsync(memory, bytes, pool, stream));
}

void spt_gpu_free(spt_gpu *gpu, cudaStream_t stream, void *memory) {
    if (gpu->pool != NULL) {
        (void)cudaFreeAsync(memory, stream);
        return;
    }
    (void)pthread_mutex_lock(&gpu->capture_lock); /* cudaFree may wait for the whole GPU */
    (void)cudaStreamSynchronize(stream);
    (void)cudaFree(memory);
    (void)pthread_mutex_unlock(&gpu->capture_lock);
}

/* A capture of `stream` records these calls in any mode. The relaxed one keeps them from ruining a
 * capture of some other stream. Trimming first would need a wait, so there is no second try. */
spt_status spt_gpu_alloc_async(spt_gpu *gpu, cudaStream_t stream, void **memory, size_t bytes) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    const spt_status status =
        SPT_CUDA_CALL(cudaMallocFromPoolAsync(memory, bytes, pool_for(gpu, bytes, true), stream));
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    return status;
}

void spt_gpu_free_async(cudaStream_t stream, void *memory) {
    enum cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
    (void)cudaFreeAsync(memory, stream);
    (void)cudaThreadExchangeStreamCaptureMode(&mode);
}
