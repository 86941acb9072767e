#include "runtime/api/allocator.h"

enum { ALIGNMENT = 256 };

static void release(spt_device *device, void *memory) {
    const spt_allocator *allocator = (const spt_allocator *)device->backend;
    allocator->release(allocator->user, memory, device->stream);
}

static spt_status allocate(spt_device *device, void **memory, size_t bytes, bool is_scratch) {
    (void)is_scratch;
    const spt_allocator *allocator = (const spt_allocator *)device->backend;
    const size_t whole = (size_t)spt_round_up((int64_t)bytes, ALIGNMENT);
    void *given = allocator->allocate(allocator->user, whole, device->stream);
    SPT_CHECK(given != NULL, SPT_ERROR_MEMORY, "the caller's allocator has no room for %zu bytes",
              whole);
    if ((uintptr_t)given % ALIGNMENT != 0 || !spt_device_reaches(device, given)) {
        release(device, given);
        return SPT_FAIL(SPT_ERROR_INVALID,
                        "the caller's allocator must give memory of %s that is aligned to %d bytes",
                        device->model, ALIGNMENT);
    }
    *memory = given;
    return SPT_OK;
}

void spt_allocator_install(spt_allocator *allocator, spt_device *device) {
    if (allocator->original == NULL) {
        allocator->original = device->backend;
    }
    allocator->backend = *allocator->original;
    allocator->backend.alloc = allocate;
    allocator->backend.free = release;
    /* The caller's may wait, or reuse what a captured graph still needs. */
    allocator->backend.has_pools = NULL;
    device->backend = allocator->allocate != NULL ? &allocator->backend : allocator->original;
}
