/* Prefix sums and sorts on a workspace's device, with their scratch memory counted there. */
#ifndef SPT_CORE_PRIMITIVES_H
#define SPT_CORE_PRIMITIVES_H

#include "core/workspace.h"

SPT_BEGIN_C

typedef struct spt_pairs {
    uint32_t *keys;
    int32_t *items;
} spt_pairs;

/* Turns `count` sizes into count + 1 offsets, in place: values[i] becomes the sum of those before
 * it. If `total` is not NULL, waits and gives the sum of all. Sizes are not negative; sums stop
 * at INT32_MAX, so a total of INT32_MAX means "too many". */
spt_status spt_scan(spt_workspace *memory, int32_t *values, int64_t count, int32_t *total);

/* Takes both arrays of `pairs` as scratch. */
spt_status spt_take_pairs(spt_workspace *memory, spt_pairs *pairs, int64_t count);

/* A stable sort by keys below 2^bits. `pairs` came from spt_take_pairs, and its arrays may be
 * exchanged for others. */
spt_status spt_sort(spt_workspace *memory, spt_pairs *pairs, int64_t count, int bits);

SPT_END_C

#endif
