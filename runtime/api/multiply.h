/* What the public calls that take vectors share. */
#ifndef SPT_RUNTIME_API_MULTIPLY_H
#define SPT_RUNTIME_API_MULTIPLY_H

#include "runtime/api/handles.h"

/* Refuses NULL, and a pointer that is not aligned for the plan's type and device. */
spt_status spt_check_pointer(const spt_plan *plan, const char *name, const void *pointer);

/* Refuses NULL, and a shape that is not possible. It does not look at `values`. */
spt_status spt_check_dense(const char *name, const spt_dense *m);

static inline bool spt_overlap(const void *x, int64_t x_bytes, const void *y, int64_t y_bytes) {
    return spt_max((intptr_t)x, (intptr_t)y) <
           spt_min((intptr_t)x + x_bytes, (intptr_t)y + y_bytes);
}

#endif
