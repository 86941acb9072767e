#include "kernels/slices/cpu_near.h"

#include <string.h>

enum {
    /* From L2, a step costs its gather, so a half-empty near one pays. From memory it costs its
     * bytes, so it must be nearly full. Costs are against an ordinary step's. */
    ORDINARY_COST = 6,
    CACHED_COST = 2,
    CACHED_LANES = 4,
    STREAMED_COST = 5,
    STREAMED_LANES = 7,
    /* Scattered rows are given up after this many more strays than entries in near steps. */
    MAX_EXCESS_STRAYS = 24
};

/* One walk both counts a slice's steps and writes them. */
typedef struct dealing {
    const spt_cpu_slices *a;
    const spt_cpu_slice *slice;
    spt_entry_run left[SPT_CPU_LANES];
    int32_t next[SPT_CPU_LANES]; /* the column that each lane offers; INT32_MAX for none */
    int32_t near_steps;
    int32_t strays[SPT_CPU_LANES];
    spt_slice_place at;
    int32_t *place_of; /* NULL while counting */
} dealing;

static bool is_one_row(const dealing *d) { return d->slice->kind >= SPT_SLICE_LONG; }

static inline int32_t column_in(const dealing *d, spt_entry_run run, int skipped) {
    return skipped < run.length ? d->a->pattern.col_idx[run.first + skipped] : INT32_MAX;
}

/* No branch in these two depends on a column, as none could be predicted. */

/* The least column that a row has next, with its lane in the low bits. */
static inline int64_t find_lead(const dealing *d) {
    int64_t lead = INT64_MAX;
    for (int lane = 0; lane < SPT_CPU_LANES; lane++) {
        lead = spt_min(lead, (int64_t)d->next[lane] * SPT_CPU_LANES + lane);
    }
    return lead;
}

/* The lanes whose next entries lie in the window. One row's entries take the lanes in turn. */
static inline unsigned lanes_in_window(const dealing *d, int32_t start, int *count) {
    unsigned mask = 0;
    unsigned goes_on = 1;
    *count = 0;
    for (int lane = 0; lane < SPT_CPU_LANES; lane++) {
        const int32_t col = is_one_row(d) ? column_in(d, d->left[0], lane) : d->next[lane];
        const unsigned is_in = goes_on & ((uint32_t)(col - start) < SPT_NEAR_COLUMNS);
        goes_on = is_one_row(d) ? is_in : 1;
        mask |= is_in << lane;
        *count += (int)is_in;
    }
    return mask;
}

static inline int32_t take_entry(dealing *d, int lane, int64_t step, int slot) {
    const int32_t e = d->left[lane].first++;
    d->left[lane].length--;
    d->next[lane] = column_in(d, d->left[lane], 0);
    if (d->place_of != NULL) {
        d->place_of[e] = (int32_t)((d->at.steps + step) * SPT_CPU_LANES) + slot;
        d->a->masks[d->at.steps + step] |= (uint8_t)(1U << slot);
    }
    return d->a->pattern.col_idx[e];
}

static void deal_near(dealing *d, int32_t start, unsigned mask) {
    spt_near_step step = {.start = start};
    for (; mask != 0; mask &= mask - 1) {
        const int slot = __builtin_ctz(mask);
        step.offsets[slot] =
            (uint8_t)(take_entry(d, is_one_row(d) ? 0 : slot, d->near_steps, slot) - start);
    }
    if (d->place_of != NULL) {
        memcpy(d->a->columns + d->at.words + (int64_t)d->near_steps * SPT_CPU_LANES, &step,
               sizeof step);
    }
    d->near_steps++;
}

static void deal_stray(dealing *d, int lane) {
    const spt_cpu_slice *slice = d->slice;
    const int64_t before = d->strays[lane]++;
    const int64_t slot = is_one_row(d) ? before : before * SPT_CPU_LANES + lane;
    const int32_t col =
        take_entry(d, lane, slice->near_steps + slot / SPT_CPU_LANES, (int)(slot % SPT_CPU_LANES)) -
        slice->base;
    if (d->place_of == NULL) {
        return;
    }
    uint16_t *narrow = d->a->columns + d->at.words + (int64_t)slice->near_steps * SPT_CPU_LANES;
    if (slice->is_wide) {
        memcpy(narrow + 2 * slot, &col, sizeof col);
    } else {
        narrow[slot] = (uint16_t)col;
    }
}

/* Gives false if it gave up. */
static bool deal(dealing *d, const spt_entry_run *runs) {
    const int min_lanes = d->a->is_cached ? CACHED_LANES : STREAMED_LANES;
    int64_t credit = MAX_EXCESS_STRAYS;
    memcpy(d->left, runs, sizeof d->left);
    for (int lane = 0; lane < SPT_CPU_LANES; lane++) {
        d->next[lane] = lane < d->slice->row_count ? column_in(d, runs[lane], 0) : INT32_MAX;
    }
    for (int64_t lead = find_lead(d); lead / SPT_CPU_LANES < INT32_MAX && credit > 0;
         lead = find_lead(d)) {
        const int32_t start = (int32_t)spt_min(lead / SPT_CPU_LANES, d->a->cols - SPT_NEAR_COLUMNS);
        int lanes = 0;
        const unsigned mask = lanes_in_window(d, start, &lanes);
        if (lanes >= min_lanes) {
            deal_near(d, start, mask);
            credit += lanes;
        } else {
            deal_stray(d, (int)(lead % SPT_CPU_LANES));
            credit--;
        }
    }
    return credit > 0;
}

int64_t spt_near_cost(const spt_cpu_slices *a, const spt_cpu_slice *slice) {
    return (int64_t)slice->near_steps * (a->is_cached ? CACHED_COST : STREAMED_COST) +
           (int64_t)slice->steps * ORDINARY_COST;
}

void spt_near_count(const spt_cpu_slices *a, const spt_entry_run *runs, spt_cpu_slice *slice) {
    dealing d = {.a = a, .slice = slice};
    if (!deal(&d, runs)) {
        return;
    }
    int64_t steps = 0;
    for (int lane = 0; lane < SPT_CPU_LANES; lane++) {
        steps = spt_max(steps, d.strays[lane]);
    }
    spt_cpu_slice dealt = *slice;
    dealt.near_steps = d.near_steps;
    dealt.steps = (int32_t)(is_one_row(&d) ? spt_ceil_div(steps, SPT_CPU_LANES) : steps);
    if (spt_near_cost(a, &dealt) < spt_near_cost(a, slice)) {
        *slice = dealt;
    }
}

void spt_near_write(const spt_cpu_slices *a, const spt_entry_run *runs, const spt_cpu_slice *slice,
                    spt_slice_place at, int32_t *place_of) {
    dealing d = {.a = a, .slice = slice, .at = at};
    d.place_of = place_of;
    memset(a->masks + at.steps, 0, (size_t)slice->near_steps + (size_t)slice->steps);
    memset(a->columns + at.words, 0, (size_t)spt_slice_words(slice) * sizeof *a->columns);
    (void)deal(&d, runs);
}
