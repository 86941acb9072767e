/* Random numbers that depend only on a seed and a position, so that any thread can make any part
 * of a matrix. */
#ifndef SPT_DATASETS_GENERATORS_RANDOM_H
#define SPT_DATASETS_GENERATORS_RANDOM_H

#include "core/base.h"

typedef struct spt_random {
    uint64_t counter;
} spt_random;

/* The stream of one row, edge or point. `seed` is already well mixed. */
static inline spt_random spt_random_at(uint64_t seed, int64_t position) {
    return (spt_random){spt_mix(seed + (uint64_t)position)};
}

static inline uint64_t spt_random_bits(spt_random *random) {
    random->counter += 0x9e3779b97f4a7c15U;
    return spt_mix(random->counter);
}

/* In [0, 1). */
static inline double spt_random_unit(spt_random *random) {
    return (double)(int64_t)(spt_random_bits(random) >> 11) * 0x1p-53;
}

/* In [first, last]. */
static inline int32_t spt_random_between(spt_random *random, int32_t first, int32_t last) {
    return first + (int32_t)(spt_random_unit(random) * (last - first + 1));
}

/* Writes `count` different numbers of [first, last], ascending, each set being equally likely.
 * `scratch` has room for 2 * count. */
void spt_random_subset(spt_random *random, int32_t first, int32_t last, int32_t count,
                       int32_t *subset, int32_t *scratch);

/* Where a random permutation of [0, count) sends `index`. */
int32_t spt_random_label(uint64_t seed, int32_t count, int32_t index);

#endif
