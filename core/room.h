/* How much more memory this process can use before it is refused, swapped or killed. */
#ifndef SPT_CORE_ROOM_H
#define SPT_CORE_ROOM_H

#include "core/device.h"

SPT_BEGIN_C

typedef struct spt_room {
    int64_t bytes;
    const char *limit; /* that sets it, for messages */
} spt_room;

/* A small `wanted` is taken to fit, without asking the system. */
spt_room spt_host_room(int64_t wanted);

/* The same for a device's memory. */
spt_room spt_device_room(const spt_device *device, int64_t wanted);

SPT_END_C

#endif
