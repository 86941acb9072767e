/* Scratch memory for a call that must never wait, and that a CUDA graph may capture. */
#ifndef SPT_CORE_ASYNC_MEMORY_H
#define SPT_CORE_ASYNC_MEMORY_H

#include "core/device.h"

SPT_BEGIN_C

/* A CPU always has it. A GPU needs memory pools, and the library's own allocator. */
bool spt_has_async_memory(const spt_device *device);

/* As spt_device_alloc_scratch and spt_device_free, on a device that has it. During a capture, the
 * memory is the graph's, which takes and frees it at each launch. */
spt_status spt_async_alloc(spt_device *device, void **memory, int64_t bytes);
void spt_async_free(spt_device *device, void *memory);

SPT_END_C

#endif
