/* The columns that two stretches of sorted rows have in common. */
#ifndef SPT_KERNELS_COMMON_MATCHES_H
#define SPT_KERNELS_COMMON_MATCHES_H

#include "core/primitives.h"

typedef struct spt_stretch {
    const int32_t *keys; /* ascending */
    int32_t at;
    int32_t end;
} spt_stretch;

/* Moves `behind` on towards `key`. Where it is much the longer it searches, so that one huge row
 * does not cost its length for each of the others. */
SPT_INLINE void spt_catch_up(spt_stretch *behind, const spt_stretch *ahead) {
    enum { SEARCHED_MULTIPLE = 16 };
    behind->at =
        behind->end - behind->at > (int64_t)SEARCHED_MULTIPLE * (ahead->end - ahead->at)
            ? spt_lower_bound(behind->keys, behind->at, behind->end, ahead->keys[ahead->at])
            : behind->at + 1;
}

/* Moves both to their next common key, or gives false. The caller steps past it. */
SPT_INLINE bool spt_find_match(spt_stretch *a, spt_stretch *b) {
    while (a->at < a->end && b->at < b->end) {
        if (a->keys[a->at] < b->keys[b->at]) {
            spt_catch_up(a, b);
        } else if (b->keys[b->at] < a->keys[a->at]) {
            spt_catch_up(b, a);
        } else {
            return true;
        }
    }
    return false;
}

#endif
