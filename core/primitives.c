#include "core/primitives.h"

#include "core/backend.h"

enum { DIGIT_BITS = 11, DIGITS = 1 << DIGIT_BITS };

spt_status spt_scan(spt_workspace *memory, int32_t *values, int64_t count, int32_t *total) {
    spt_device *device = memory->device;
    SPT_TRY(SPT_FILL(device, values + count, 0, 1));
    SPT_TRY(device->backend->scan(memory, values, count + 1));
    return total != NULL ? SPT_READ(device, *total, values + count) : SPT_OK;
}

spt_status spt_take_pairs(spt_workspace *memory, spt_pairs *pairs, int64_t count) {
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, pairs->keys, count));
    return SPT_TAKE(memory, SPT_SCRATCH, pairs->items, count);
}

spt_status spt_sort(spt_workspace *memory, spt_pairs *pairs, int64_t count, int bits) {
    if (count < 2 || bits == 0) {
        return SPT_OK;
    }
    spt_pairs spare = {NULL, NULL};
    SPT_TRY(spt_take_pairs(memory, &spare, count));
    SPT_TRY(memory->device->backend->sort(memory, pairs, &spare, count, bits));
    spt_give_back(memory, spare.keys);
    spt_give_back(memory, spare.items);
    return SPT_OK;
}

spt_status spt_cpu_scan(spt_workspace *memory, int32_t *values, int64_t count) {
    (void)memory;
    int64_t sum = 0;
    for (int64_t i = 0; i < count; i++) {
        const int32_t size = values[i];
        values[i] = (int32_t)spt_min(sum, INT32_MAX);
        sum += size;
    }
    return SPT_OK;
}

/* A radix sort, lowest digit first. */
spt_status spt_cpu_sort(spt_workspace *memory, spt_pairs *pairs, spt_pairs *spare, int64_t count,
                        int bits) {
    for (int shift = 0; shift < bits; shift += DIGIT_BITS) {
        const spt_pairs from = *pairs;
        int32_t next[DIGITS] = {0};
        for (int64_t i = 0; i < count; i++) {
            next[(from.keys[i] >> shift) % DIGITS]++;
        }
        SPT_TRY(spt_cpu_scan(memory, next, DIGITS));
        for (int64_t i = 0; i < count; i++) {
            const int32_t to = next[(from.keys[i] >> shift) % DIGITS]++;
            spare->keys[to] = from.keys[i];
            spare->items[to] = from.items[i];
        }
        *pairs = *spare;
        *spare = from;
    }
    return SPT_OK;
}
