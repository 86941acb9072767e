/* As spt_as_stored says. */
static inline stored TYPED(as_stored)(stored a) {
    if (a == 0) {
        __real__ a = (__typeof__(__real__ a))-0.0;
    }
    return a;
}

static void TYPED(place_part)(const void *argument, int part, int parts) {
    const placing job = *(const placing *)argument;
    const stored *from = job.from;
    stored *to = job.to;
    const int64_t end = spt_even_share(job.count, part + 1, parts);
    int64_t e = spt_even_share(job.count, part, parts);
    for (; e + PLACE_AHEAD + PLACE_BATCH <= end; e += PLACE_BATCH) {
        spt_prefetch_ahead(from + e);
        spt_prefetch_ahead(job.slot_of + e);
        __builtin_prefetch(to + job.slot_of[e + PLACE_AHEAD], 1);
#pragma GCC unroll 8
        for (int i = 0; i < PLACE_BATCH; i++) {
            to[job.slot_of[e + i]] = TYPED(as_stored)(from[e + i]);
        }
    }
    for (; e < end; e++) {
        to[job.slot_of[e]] = TYPED(as_stored)(from[e]);
    }
}
