#include "kernels/slices/cpu_based.h"

#include <string.h>

/* A slice with both kinds has two loops whose ends are hard to predict, so few may stay wide. */
enum { STEPS_PER_WIDE_STEP = 6 };

typedef struct step_entries {
    int32_t entries[SPT_CPU_LANES];
    unsigned mask;
    int32_t least;
    bool fits;
} step_entries;

static inline step_entries entries_of(const int32_t *cols, const spt_entry_run *runs,
                                      const spt_cpu_slice *slice, int32_t step) {
    const bool is_one_row = slice->kind >= SPT_SLICE_LONG;
    step_entries s = {.least = INT32_MAX};
    int32_t most = 0;
    for (int lane = 0; lane < SPT_CPU_LANES; lane++) {
        const spt_entry_run run = runs[is_one_row ? 0 : lane];
        const int32_t k = is_one_row ? step * SPT_CPU_LANES + lane : step;
        if (k >= run.length) {
            continue;
        }
        const int32_t col = cols[run.first + k];
        s.mask |= 1U << lane;
        s.entries[lane] = run.first + k;
        s.least = col < s.least ? col : s.least;
        most = col > most ? col : most;
    }
    s.fits = most - s.least <= UINT16_MAX;
    return s;
}

void spt_based_count(const spt_cpu_slices *a, const spt_entry_run *runs, spt_cpu_slice *slice) {
    int32_t wide = 0;
    for (int32_t step = 0; step < slice->steps; step++) {
        wide += !entries_of(a->pattern.col_idx, runs, slice, step).fits;
        if (wide > slice->steps / STEPS_PER_WIDE_STEP) {
            return;
        }
    }
    slice->based_steps = slice->steps - wide;
    slice->steps = wide;
}

void spt_based_write(const spt_cpu_slices *a, const spt_entry_run *runs, const spt_cpu_slice *slice,
                     spt_slice_place at, int32_t *place_of) {
    const int32_t *cols = a->pattern.col_idx;
    spt_slice_place wide_at = {.steps = at.steps + slice->based_steps,
                               .words = at.words + (int64_t)slice->based_steps * SPT_BASED_WORDS};
    for (int32_t step = 0; step < slice->based_steps + slice->steps; step++) {
        const step_entries s = entries_of(cols, runs, slice, step);
        spt_slice_place *to = s.fits ? &at : &wide_at;
        spt_based_step based = {.base = s.least};
        int32_t wide[SPT_CPU_LANES] = {0};
        for (unsigned left = s.mask; left != 0; left &= left - 1) {
            const int lane = __builtin_ctz(left);
            wide[lane] = cols[s.entries[lane]];
            based.offsets[lane] = (uint16_t)(wide[lane] - s.least);
            place_of[s.entries[lane]] = (int32_t)(to->steps * SPT_CPU_LANES) + lane;
        }
        a->masks[to->steps++] = (uint8_t)s.mask;
        if (s.fits) {
            memcpy(a->columns + to->words, &based, sizeof based);
            to->words += SPT_BASED_WORDS;
        } else {
            memcpy(a->columns + to->words, wide, sizeof wide);
            to->words += (int64_t)2 * SPT_CPU_LANES;
        }
    }
}
