/* A matrix's pattern, with what conversions ask of it: an entry's row, order, the longest row. */
#ifndef SPT_KERNELS_COMMON_PATTERN_H
#define SPT_KERNELS_COMMON_PATTERN_H

#include "core/matrix.h"
#include "core/primitives.h"

SPT_BEGIN_C

/* A row is noted for every 64th entry, so that finding any entry's row is a short search. */
enum { SPT_HINT_SHIFT = 6 };

typedef struct spt_pattern {
    int32_t rows;
    int32_t cols;
    int32_t nnz; /* at least 1 */
    const int32_t *row_ptr;
    const int32_t *col_idx;
    int32_t *row_hint; /* after spt_pattern_index */
    int32_t *origin;   /* after spt_pattern_sort: each entry's place before, or NULL if the same */
    bool repeats;      /* after spt_pattern_sort: whether a row has a column twice */
} spt_pattern;

/* Shares the matrix's arrays. */
spt_pattern spt_pattern_of(const spt_matrix *matrix);

/* Makes spt_row_of work. Like all below, it takes scratch arrays from `memory`. */
spt_status spt_pattern_index(spt_workspace *memory, spt_pattern *pattern);

/* Sorts the columns of an indexed pattern, if they need it. Repeats stay. */
spt_status spt_pattern_sort(spt_workspace *memory, spt_pattern *pattern);

/* Whether every row's columns ascend, without repeats. The device is a CPU. */
bool spt_cpu_rows_ascend(const spt_device *device, const spt_pattern *pattern);

spt_status spt_longest_row(spt_workspace *memory, const spt_pattern *pattern, int32_t *length);

/* Takes `count` zeroed scratch counters. */
spt_status spt_take_counters(spt_workspace *memory, int32_t **counters, int64_t count);

/* Takes pairs of each entry's column and the entry, stably sorted. It does not read row_ptr. */
spt_status spt_sort_by_column(spt_workspace *memory, const spt_pattern *pattern, spt_pairs *pairs);

SPT_INLINE int32_t spt_row_length(const spt_pattern *pattern, int64_t row) {
    return pattern->row_ptr[row + 1] - pattern->row_ptr[row];
}

SPT_INLINE int32_t spt_row_of(const spt_pattern *pattern, int64_t e) {
    const int32_t *hint = pattern->row_hint + (e >> SPT_HINT_SHIFT);
    return spt_lower_bound(pattern->row_ptr, hint[0] + 1, hint[1] + 1, e + 1) - 1;
}

/* Entry e's place in the caller's order. */
SPT_INLINE int64_t spt_origin_of(const spt_pattern *pattern, int64_t e) {
    return pattern->origin != NULL ? pattern->origin[e] : e;
}

/* The i-th of `samples` entries: one from each equal stretch, at a place that follows no period of
 * the matrix. With as many samples as entries, it is entry i. */
SPT_INLINE int64_t spt_sampled_entry(const spt_pattern *pattern, int64_t i, int64_t samples) {
    const int64_t first = i * pattern->nnz / samples;
    const int64_t stretch = (i + 1) * pattern->nnz / samples - first;
    return first + (int64_t)(spt_mix((uint64_t)i) % (uint64_t)stretch);
}

/* A parallel loop over rows gives each 2^shift iterations, which take its entries in turn, so that
 * a GPU's reads coalesce. */
static inline int spt_row_shift(const spt_device *device) {
    return device->kind == SPT_CUDA ? 3 : 0;
}

typedef struct spt_row_share {
    int32_t row;
    int32_t lane;
    int32_t lanes;
} spt_row_share;

SPT_INLINE spt_row_share spt_row_share_of(int64_t i, int shift) {
    const spt_row_share share = {(int32_t)(i >> shift), (int32_t)(i & ((1 << shift) - 1)),
                                 1 << shift};
    return share;
}

/* A row that no loop has noted yet, as a byte to fill with and as a number. */
enum { SPT_NO_ROW_BYTE = 0x7f, SPT_NO_ROW = 0x7f7f7f7f };

/* Which of `count` ranges, given by count + 1 offsets, holds `position`. */
SPT_INLINE int32_t spt_range_of(const int32_t *offsets, int32_t count, int64_t position) {
    return spt_lower_bound(offsets, 1, count, position + 1) - 1;
}

SPT_END_C

#endif
