#include "datasets/generators/indices.h"

#include <string.h>

enum {
    SHORT_LIST = 48, /* up to here, insertion costs less than clearing the radix sort's counts */
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS
};

static void insertion_sort(int32_t *indices, int32_t count) {
    for (int32_t i = 1; i < count; i++) {
        const int32_t index = indices[i];
        int32_t at = i;
        for (; at > 0 && indices[at - 1] > index; at--) {
            indices[at] = indices[at - 1];
        }
        indices[at] = index;
    }
}

static void sort_by_digit(const int32_t *from, int32_t count, int shift, int32_t *to) {
    int32_t next[DIGITS + 1] = {0};
    for (int32_t i = 0; i < count; i++) {
        next[((from[i] >> shift) & (DIGITS - 1)) + 1]++;
    }
    for (int digit = 1; digit < DIGITS; digit++) {
        next[digit] += next[digit - 1];
    }
    for (int32_t i = 0; i < count; i++) {
        to[next[(from[i] >> shift) & (DIGITS - 1)]++] = from[i];
    }
}

void spt_sort_indices(int32_t *indices, int32_t count, int32_t *scratch) {
    if (count <= SHORT_LIST) {
        insertion_sort(indices, count);
        return;
    }
    int32_t differing = 0;
    for (int32_t i = 1; i < count; i++) {
        differing |= indices[i] ^ indices[0];
    }
    for (int shift = 0; shift < 32 && (differing >> shift) != 0; shift += DIGIT_BITS) {
        sort_by_digit(indices, count, shift, scratch);
        memcpy(indices, scratch, (size_t)count * sizeof *indices);
    }
}

int32_t spt_drop_repeats(int32_t *indices, int32_t count) {
    int32_t kept = count > 0 ? 1 : 0;
    for (int32_t i = 1; i < count; i++) {
        if (indices[i] != indices[kept - 1]) {
            indices[kept++] = indices[i];
        }
    }
    return kept;
}
