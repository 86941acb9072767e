#include "core/device.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "core/backend.h"

#if !SPT_HAVE_CUDA
int spt_cuda_device_count(void) { return 0; }
#endif

const char *spt_device_kind_name(spt_device_kind kind) { return kind == SPT_CUDA ? "cuda" : "cpu"; }

static spt_status parse_name(const char *name, spt_device *device) {
    if (name == NULL) {
        device->kind = spt_cuda_device_count() > 0 ? SPT_CUDA : SPT_CPU;
        return SPT_OK;
    }
    device->kind = strcmp(name, "cpu") == 0 ? SPT_CPU : SPT_CUDA;
    if (device->kind == SPT_CPU || strcmp(name, "cuda") == 0) {
        return SPT_OK;
    }
    if (strncmp(name, "cuda:", 5) == 0 && isdigit((unsigned char)name[5])) {
        char *end = NULL;
        const long ordinal = strtol(name + 5, &end, 10);
        if (*end == '\0' && ordinal <= INT_MAX) {
            device->ordinal = (int)ordinal;
            return SPT_OK;
        }
    }
    return SPT_FAIL(SPT_ERROR_INVALID, "unknown device '%s'; use cpu, cuda or cuda:N", name);
}

static spt_status choose_backend(spt_device *device) {
    device->backend = &spt_cpu_backend;
    if (device->kind == SPT_CUDA) {
#if SPT_HAVE_CUDA
        device->backend = &spt_cuda_backend;
#else
        return SPT_FAIL(SPT_ERROR_DEVICE,
                        "cuda:%d is not available: this build has no CUDA; use the device cpu, or "
                        "build with nvcc on the PATH",
                        device->ordinal);
#endif
    }
    return SPT_OK;
}

spt_status spt_device_open(spt_device **device, const char *name) {
    *device = NULL;
    spt_device chosen = {.kind = SPT_CPU};
    SPT_TRY(parse_name(name, &chosen));
    SPT_TRY(choose_backend(&chosen));
    spt_device *opened = malloc(sizeof *opened);
    SPT_CHECK(opened != NULL, SPT_ERROR_MEMORY, "out of host memory while opening a device");
    *opened = chosen;
    const spt_status status = opened->backend->open(opened);
    if (status != SPT_OK) {
        free(opened);
        return status;
    }
    *device = opened;
    return SPT_OK;
}

void spt_device_close(spt_device *device) {
    if (device == NULL) {
        return;
    }
    int previous = 0;
    if (spt_device_enter(device, &previous) == SPT_OK) {
        const spt_side_stream side = spt_device_enter_side_stream(device);
        if (device->vendor != NULL) {
            device->close_vendor(device->vendor);
        }
        spt_device_free(device, device->flush_buffer);
        (void)spt_device_leave_side_stream(device, side);
        device->backend->close(device);
        spt_device_leave(device, previous);
    }
    free(device);
}

spt_status spt_device_enter(spt_device *device, int *previous) {
    *previous = device->ordinal;
    return device->backend->enter != NULL ? device->backend->enter(device, previous) : SPT_OK;
}

void spt_device_leave(spt_device *device, int previous) {
    if (previous != device->ordinal) {
        device->backend->leave(device, previous);
    }
}

static spt_status allocate(spt_device *device, void **memory, int64_t bytes, bool is_scratch) {
    *memory = NULL;
    SPT_CHECK(bytes >= 0 && bytes <= device->memory_bytes, SPT_ERROR_MEMORY,
              "%s has %lld MiB of memory, and %lld MiB were asked for at once", device->model,
              (long long)(device->memory_bytes >> 20), (long long)(bytes >> 20));
    return device->backend->alloc(device, memory, (size_t)spt_max(bytes, 1), is_scratch);
}

spt_status spt_device_alloc(spt_device *device, void **memory, int64_t bytes) {
    return allocate(device, memory, bytes, false);
}

spt_status spt_device_alloc_scratch(spt_device *device, void **memory, int64_t bytes) {
    return allocate(device, memory, bytes, true);
}

void spt_device_free(spt_device *device, void *memory) {
    if (memory != NULL && !device->abandons_memory) {
        device->backend->free(device, memory);
    }
}

void spt_device_trim(spt_device *device) {
    if (device->backend->trim != NULL) {
        device->backend->trim(device);
    }
}

spt_status spt_device_keep_freed_memory(spt_device *device) {
    const spt_backend *backend = device->backend;
    return backend->keep_freed_memory != NULL ? backend->keep_freed_memory(device) : SPT_OK;
}

spt_side_stream spt_device_enter_side_stream(spt_device *device) {
    const spt_backend *backend = device->backend;
    return backend->enter_side_stream != NULL ? backend->enter_side_stream(device)
                                              : (spt_side_stream){device->stream, 0};
}

spt_status spt_device_leave_side_stream(spt_device *device, spt_side_stream side) {
    const spt_backend *backend = device->backend;
    return backend->leave_side_stream != NULL ? backend->leave_side_stream(device, side) : SPT_OK;
}

spt_status spt_device_copy(spt_device *device, void *to, const void *from, int64_t bytes) {
    return bytes > 0 ? device->backend->copy(device, to, from, (size_t)bytes) : SPT_OK;
}

spt_status spt_device_fill(spt_device *device, void *memory, int byte, int64_t bytes) {
    return bytes > 0 ? device->backend->fill(device, memory, byte, (size_t)bytes) : SPT_OK;
}

spt_status spt_device_sync(spt_device *device) {
    return device->backend->sync != NULL ? device->backend->sync(device) : SPT_OK;
}

spt_status spt_device_sync_all(spt_device *device) {
    return device->backend->sync_all != NULL ? device->backend->sync_all(device) : SPT_OK;
}

bool spt_device_is_capturing(spt_device *device) {
    return device->backend->is_capturing != NULL && device->backend->is_capturing(device);
}

spt_status spt_device_read(spt_device *device, void *to, const void *from, int64_t bytes) {
    SPT_TRY(spt_device_copy(device, to, from, bytes));
    return spt_device_sync(device);
}

spt_status spt_device_clone(spt_device *device, void **memory, const void *from, int64_t bytes) {
    SPT_TRY(spt_device_alloc(device, memory, bytes));
    const spt_status status = spt_device_copy(device, *memory, from, bytes);
    if (status != SPT_OK) {
        spt_device_free(device, *memory);
        *memory = NULL;
    }
    return status;
}

bool spt_device_reaches(spt_device *device, const void *pointer) {
    return device->backend->reaches == NULL || device->backend->reaches(device, pointer);
}
