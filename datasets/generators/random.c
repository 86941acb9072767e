#include "datasets/generators/random.h"

#include "datasets/generators/indices.h"

enum {
    DENSE_SHARE = 8, /* past 1 in 8, a walk over all candidates costs less than sorting */
    FEISTEL_ROUNDS = 4
};

/* Takes each candidate with probability (still wanted) / (still to come). */
static void dense_subset(spt_random *random, int32_t first, int32_t last, int32_t count,
                         int32_t *subset) {
    for (int32_t taken = 0; taken < count; first++) {
        subset[taken] = first;
        taken += spt_random_between(random, 0, last - first) < count - taken;
    }
}

/* Merges from the back, so that `into` needs no copy. */
static void merge(int32_t *into, int32_t count, const int32_t *more, int32_t more_count) {
    for (int32_t at = count + more_count - 1; more_count > 0; at--) {
        const bool own = count > 0 && into[count - 1] > more[more_count - 1];
        into[at] = own ? into[--count] : more[--more_count];
    }
}

void spt_random_subset(spt_random *random, int32_t first, int32_t last, int32_t count,
                       int32_t *subset, int32_t *scratch) {
    if (count > (last - first) / DENSE_SHARE) {
        dense_subset(random, first, last, count, subset);
        return;
    }
    for (int32_t taken = 0; taken < count; taken = spt_drop_repeats(subset, count)) {
        const int32_t missing = count - taken;
        for (int32_t i = 0; i < missing; i++) {
            scratch[i] = spt_random_between(random, first, last);
        }
        spt_sort_indices(scratch, missing, scratch + missing);
        merge(subset, taken, scratch, missing);
    }
}

/* A Feistel network permutes the next power of four; it is applied until the result is in range. */
int32_t spt_random_label(uint64_t seed, int32_t count, int32_t index) {
    const int half = (spt_ceil_log2(count) + 1) / 2;
    const uint64_t mask = ((uint64_t)1 << half) - 1;
    uint64_t label = (uint64_t)index;
    do {
        for (uint64_t round = 0; round < FEISTEL_ROUNDS; round++) {
            const uint64_t low = label & mask;
            label =
                (low << half) | (((label >> half) ^ spt_mix(seed ^ (round << 32) ^ low)) & mask);
        }
    } while (label >= (uint64_t)count);
    return (int32_t)label;
}
