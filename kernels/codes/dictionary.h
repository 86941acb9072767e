/* A dictionary of values, told apart by their bits. So -0 is not +0, and a NaN can be found. */
#ifndef SPT_KERNELS_CODES_DICTIONARY_H
#define SPT_KERNELS_CODES_DICTIONARY_H

#include <string.h>

#include "core/workspace.h"

/* A value of any type, with zeros after it. */
typedef struct spt_bits {
    uint64_t words[2];
} spt_bits;

/* values[i], where a value has 4, 8 or 16 bytes */
SPT_INLINE spt_bits spt_bits_at(const void *values, int64_t i, int64_t bytes) {
    spt_bits bits = {{0, 0}};
    const void *from = __builtin_assume_aligned((const char *)values + i * bytes, 4);
    if (bytes == 4) {
        uint32_t word = 0;
        memcpy(&word, from, sizeof word);
        bits.words[0] = word;
    } else if (bytes == 8) {
        memcpy(bits.words, from, 8);
    } else {
        memcpy(bits.words, from, 16);
    }
    return bits;
}

SPT_INLINE bool spt_same_bits(spt_bits a, spt_bits b) {
    return ((a.words[0] ^ b.words[0]) | (a.words[1] ^ b.words[1])) == 0;
}

SPT_INLINE bool spt_has_no_bits(spt_bits bits) { return (bits.words[0] | bits.words[1]) == 0; }

/* Its upper bits are the well mixed ones. */
SPT_INLINE uint64_t spt_hash_bits(spt_bits bits) {
    const uint64_t word = bits.words[0] ^ bits.words[1] * 0xbf58476d1ce4e5b9U;
    return (word ^ word >> 32) * 0x9e3779b97f4a7c15U;
}

typedef struct spt_dictionary {
    void *values;    /* a value's code is its place here */
    uint16_t *index; /* a hash table of codes plus 1, with linear probing; 0 is empty */
    int64_t value_bytes;
    int32_t capacity;
    int32_t count;
    int index_bits;
} spt_dictionary;

/* Takes an empty one with room for `capacity` values, at most 32,768. */
spt_status spt_dictionary_take(spt_workspace *memory, spt_lifetime lifetime, int64_t value_bytes,
                               int32_t capacity, spt_dictionary *dictionary);

void spt_dictionary_give_back(spt_workspace *memory, const spt_dictionary *dictionary);

void spt_dictionary_clear(spt_dictionary *dictionary);

/* Where the value is in the index, or else belongs. `value_bytes` is the dictionary's, which a
 * caller's loop may know as a constant. */
static inline uint16_t *spt_dictionary_place(const spt_dictionary *d, spt_bits value,
                                             int64_t value_bytes) {
    uint64_t at = spt_hash_bits(value) >> (64 - d->index_bits);
    while (d->index[at] != 0 &&
           !spt_same_bits(spt_bits_at(d->values, d->index[at] - 1, value_bytes), value)) {
        at = (at + 1) % ((uint64_t)1 << d->index_bits);
    }
    return &d->index[at];
}

/* The value's code; or UINT32_MAX, above all codes. */
static inline uint32_t spt_dictionary_find(const spt_dictionary *d, spt_bits value,
                                           int64_t value_bytes) {
    return *spt_dictionary_place(d, value, value_bytes) - 1U;
}

/* Gives whether the value was missing. It then gets the next code, if there is room. */
bool spt_dictionary_add(spt_dictionary *dictionary, spt_bits value);

#endif
