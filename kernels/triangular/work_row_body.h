/* work -= scale (the entries of `other`), at the columns of `own`. The rest of work is spoiled. */
static inline void TYPED(subtract_scaled)(value *work, spt_stretch own, value scale,
                                          const value *values, spt_stretch other) {
    if (spt_is_searched(own, other)) {
        for (; spt_find_match(&own, &other); own.at++, other.at++) {
            work[other.keys[other.at]] -= scale * values[other.at];
        }
        return;
    }
    for (int64_t e = other.at; e < other.end; e++) {
        work[other.keys[e]] -= scale * values[e];
    }
}
