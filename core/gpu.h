/* What all of a process's devices on one GPU share: streams and memory. A context that has none of
 * its own costs the GPU nothing, so a program can have thousands. */
#ifndef SPT_CORE_GPU_H
#define SPT_CORE_GPU_H

#include <pthread.h>

#include "core/cuda.h"

typedef struct spt_gpu {
    struct cudaDeviceProp card;
    cudaStream_t own_stream;  /* where the library captures, and where a device starts */
    cudaStream_t side_stream; /* never captured */
    /* CUDA refuses to wait for a whole GPU while any thread captures a graph on it, and the attempt
     * ruins the capture. So our own waits and captures take turns. */
    pthread_mutex_t capture_lock;

    /* A pool can give back only chunks that are wholly free, so large scratch arrays have one in
     * which nothing stays. Both are NULL on a GPU without memory pools. */
    cudaMemPool_t pool;
    cudaMemPool_t scratch_pool;
    bool keeps_freed_memory;

    int ordinal;
    int64_t users;
    struct spt_gpu *next;
} spt_gpu;

/* The GPU must be the thread's current one. The last release leaves nothing on it, so the program
 * may then reset it. Releasing NULL is allowed. */
spt_status spt_gpu_acquire(spt_gpu **gpu, int ordinal);
void spt_gpu_release(spt_gpu *gpu);

/* Whether this process was forked from one that had acquired a GPU. CUDA cannot work in it. */
bool spt_gpus_are_inherited(void);

/* As spt_device_alloc and its like. */
spt_status spt_gpu_alloc(spt_gpu *gpu, cudaStream_t stream, void **memory, size_t bytes,
                         bool is_scratch);
void spt_gpu_free(spt_gpu *gpu, cudaStream_t stream, void *memory);
void spt_gpu_trim(spt_gpu *gpu);

/* What the driver has free, and what the pools hold unused. */
int64_t spt_gpu_free_bytes(const spt_gpu *gpu);

/* As spt_async_alloc and spt_async_free. The GPU must have pools. */
spt_status spt_gpu_alloc_async(spt_gpu *gpu, cudaStream_t stream, void **memory, size_t bytes);
void spt_gpu_free_async(cudaStream_t stream, void *memory);

#endif
