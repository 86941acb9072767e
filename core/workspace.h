/* The device memory of one job, counted, limited and freed together.
 *
 * A conversion first analyses the matrix with scratch arrays, then reserves the arrays that it
 * needs, and only then has them allocated. So its size is known, and it can decline, before the
 * arrays that grow with the entries exist. */
#ifndef SPT_CORE_WORKSPACE_H
#define SPT_CORE_WORKSPACE_H

#include "core/device.h"

SPT_BEGIN_C

enum { SPT_MAX_ARRAYS = 40 };

typedef enum spt_lifetime {
    SPT_SCRATCH,
    SPT_KEPT,
    SPT_RECORD /* kept too, but a few bytes for each CPU thread, which do not count as kept */
} spt_lifetime;

typedef struct spt_array {
    void *memory; /* NULL while only reserved */
    void *owner;  /* the pointer to set on allocation */
    int64_t bytes;
    spt_lifetime lifetime;
} spt_array;

/* Start from {.device = device}, with a limit if wanted. */
typedef struct spt_workspace {
    spt_device *device;
    int64_t limit; /* taking or reserving past this declines; 0 means none */
    int64_t bytes; /* taken and reserved */
    int64_t peak;
    int count;
    spt_array arrays[SPT_MAX_ARRAYS];
} spt_workspace;

/* Allocates now, and sets the pointer that `owner` points to. The contents are undefined. */
spt_status spt_take_bytes(spt_workspace *memory, spt_lifetime lifetime, void *owner, int64_t bytes);

/* Counts now; spt_workspace_allocate allocates and sets the pointer, which must not move. */
spt_status spt_reserve_bytes(spt_workspace *memory, spt_lifetime lifetime, void *owner,
                             int64_t bytes);

/* The same for `count` elements of a typed pointer. */
#define SPT_TAKE(memory, lifetime, pointer, count)                                                 \
    spt_take_bytes(memory, lifetime, (void *)&(pointer), (int64_t)sizeof *(pointer) * (count))
#define SPT_RESERVE(memory, lifetime, pointer, count)                                              \
    spt_reserve_bytes(memory, lifetime, (void *)&(pointer), (int64_t)sizeof *(pointer) * (count))

/* Fills `count` elements of a typed array with a byte: 0 gives zeros, 0xff gives -1. */
#define SPT_FILL(device, pointer, byte, count)                                                     \
    spt_device_fill(device, pointer, byte, (int64_t)sizeof *(pointer) * (count))

#define SPT_COPY(device, to, from, count)                                                          \
    spt_device_copy(device, to, from, (int64_t)sizeof *(to) * (count))

/* Reads one element of a device array into a host variable of the same type. */
#define SPT_READ(device, variable, pointer)                                                        \
    spt_device_read(device, &(variable), pointer, sizeof *(pointer))

spt_status spt_workspace_allocate(spt_workspace *memory);

/* Frees one array early. NULL is allowed. */
void spt_give_back(spt_workspace *memory, const void *array);

/* Makes a scratch array a kept one. NULL is allowed. */
void spt_keep(spt_workspace *memory, const void *array);

/* The bytes that outlast the scratch arrays. */
int64_t spt_workspace_kept(const spt_workspace *memory);

void spt_workspace_free_scratch(spt_workspace *memory);
void spt_workspace_free(spt_workspace *memory);

SPT_END_C

#endif
