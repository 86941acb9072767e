/* What a kind of device implements, behind device.h, async_memory.h, clock.h and primitives.h. */
#ifndef SPT_CORE_BACKEND_H
#define SPT_CORE_BACKEND_H

#include "core/status.h"

SPT_BEGIN_C

typedef struct spt_device spt_device;
typedef struct spt_pairs spt_pairs;
typedef struct spt_side_stream spt_side_stream;
typedef struct spt_work spt_work;
typedef struct spt_workspace spt_workspace;

/* A CPU leaves NULL what only a device with streams and memory of its own needs. */
typedef struct spt_backend {
    spt_status (*open)(spt_device *device);
    void (*close)(spt_device *device);
    spt_status (*enter)(spt_device *device, int *previous);
    void (*leave)(spt_device *device, int previous);
    spt_status (*alloc)(spt_device *device, void **memory, size_t bytes, bool is_scratch);
    void (*free)(spt_device *device, void *memory);
    /* The next two need pools. NULL here means that there are none to use. */
    bool (*has_pools)(const spt_device *device);
    spt_status (*alloc_async)(spt_device *device, void **memory, size_t bytes);
    void (*free_async)(spt_device *device, void *memory);
    void (*trim)(spt_device *device);
    spt_status (*keep_freed_memory)(spt_device *device);
    spt_side_stream (*enter_side_stream)(spt_device *device);
    spt_status (*leave_side_stream)(spt_device *device, spt_side_stream side);
    spt_status (*copy)(spt_device *device, void *to, const void *from, size_t bytes);
    spt_status (*fill)(spt_device *device, void *memory, int byte, size_t bytes);
    spt_status (*sync)(spt_device *device);
    spt_status (*sync_all)(spt_device *device);
    bool (*is_capturing)(spt_device *device);
    bool (*reaches)(spt_device *device, const void *pointer);

    /* Times `calls` calls. `before`, if it has a call, runs first and is not counted. */
    spt_status (*time)(spt_device *device, spt_work before, spt_work work, int calls, double *us);
    /* Reads all of `buffer`, which holds zeros, that many times. */
    spt_status (*read_through)(spt_device *device, void *buffer, int64_t bytes, int passes);
    /* NULL where the device has no graphs. */
    spt_status (*record)(spt_device *device, spt_work work, void **graph);
    spt_status (*replay)(spt_device *device, void *graph);
    void (*forget)(void *graph);

    spt_status (*scan)(spt_workspace *memory, int32_t *values, int64_t count);
    spt_status (*sort)(spt_workspace *memory, spt_pairs *pairs, spt_pairs *spare, int64_t count,
                       int bits);
} spt_backend;

extern const spt_backend spt_cpu_backend;
extern const spt_backend spt_cuda_backend;

/* Calls `work` that many times. */
spt_status spt_repeat(spt_work work, int calls);

spt_status spt_cpu_scan(spt_workspace *memory, int32_t *values, int64_t count);
spt_status spt_cpu_sort(spt_workspace *memory, spt_pairs *pairs, spt_pairs *spare, int64_t count,
                        int bits);

SPT_END_C

#endif
