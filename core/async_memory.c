#include "core/async_memory.h"

#include "core/backend.h"

bool spt_has_async_memory(const spt_device *device) {
    const spt_backend *backend = device->backend;
    return device->kind == SPT_CPU || (backend->has_pools != NULL && backend->has_pools(device));
}

spt_status spt_async_alloc(spt_device *device, void **memory, int64_t bytes) {
    *memory = NULL;
    return device->kind == SPT_CPU ? spt_device_alloc_scratch(device, memory, bytes)
                                   : device->backend->alloc_async(device, memory, (size_t)bytes);
}

void spt_async_free(spt_device *device, void *memory) {
    if (device->kind == SPT_CPU) {
        spt_device_free(device, memory);
    } else {
        device->backend->free_async(device, memory);
    }
}
