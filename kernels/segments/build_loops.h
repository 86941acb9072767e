#ifndef SPT_KERNELS_SEGMENTS_BUILD_LOOPS_H
#define SPT_KERNELS_SEGMENTS_BUILD_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"
#include "kernels/segments/segments.h"

SPT_PARALLEL_LOOP(segments_count, spt_segments, a, row) {
    const int32_t entries = a->csr.row_ptr[row + 1] - a->csr.row_ptr[row];
    a->offsets[row] = (int32_t)spt_max(spt_ceil_div(entries, a->length), a->has_empty);
}

SPT_PARALLEL_LOOP(segments_cut, spt_segments, a, at) {
    const int32_t number = a->order != NULL ? a->order[at] : (int32_t)at;
    const int32_t row = spt_range_of(a->offsets, a->rows, number);
    const bool is_whole = a->offsets[row + 1] - a->offsets[row] == 1;
    const int32_t first = a->csr.row_ptr[row] + (number - a->offsets[row]) * a->length;
    const int32_t end = (int32_t)spt_min((int64_t)first + a->length, a->csr.row_ptr[row + 1]);
    const spt_segment segment = {first, end, row, is_whole ? -1 : number};
    a->list[at] = segment;
}

/* Lengths are compared in whole batches, and the longest all count alike. */
enum { SPT_LENGTH_STEP = 4, SPT_LENGTH_BITS = 6 };

typedef struct length_sort {
    const spt_segment *by_rows;
    const int32_t *order;
    int32_t window;
    spt_pairs pairs;
} length_sort;

SPT_PARALLEL_LOOP(segments_key_by_length, length_sort, s, at) {
    const int32_t number = s->order != NULL ? s->order[at] : (int32_t)at;
    const spt_segment segment = s->by_rows[number];
    const int64_t steps = spt_ceil_div(segment.end - segment.first, SPT_LENGTH_STEP);
    const int64_t shortfall = spt_max((1 << SPT_LENGTH_BITS) - 1 - steps, 0);
    s->pairs.keys[at] = (uint32_t)(at / s->window << SPT_LENGTH_BITS | shortfall);
    s->pairs.items[at] = number;
}

#endif
