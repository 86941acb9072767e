#ifndef SPT_KERNELS_SEGMENTS_BUILD_LOOPS_H
#define SPT_KERNELS_SEGMENTS_BUILD_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"
#include "kernels/segments/segments.h"

SPT_PARALLEL_LOOP(segments_count, spt_segments, a, row) {
    const int32_t entries = a->csr.row_ptr[row + 1] - a->csr.row_ptr[row];
    a->offsets[row] = (int32_t)spt_max(spt_ceil_div(entries, a->length), a->has_empty);
}

typedef struct segment_build {
    spt_segments segments;
    int32_t *order; /* the segments' numbers, or NULL while they are in the rows' order */
    spt_pairs pairs;
} segment_build;

SPT_PARALLEL_LOOP(segments_cut, segment_build, b, at) {
    const spt_segments *a = &b->segments;
    const int32_t number = b->order != NULL ? b->order[at] : (int32_t)at;
    const int32_t row = spt_range_of(a->offsets, a->rows, number);
    const bool is_whole = a->offsets[row + 1] - a->offsets[row] == 1;
    const int32_t first = a->csr.row_ptr[row] + (number - a->offsets[row]) * a->length;
    const int32_t end = (int32_t)spt_min((int64_t)first + a->length, a->csr.row_ptr[row + 1]);
    const spt_segment segment = {first, end, row, is_whole ? -1 : number};
    a->list[at] = segment;
}

/* Lengths are compared within a window, in whole batches, and the longest all count alike. */
enum { SPT_SEGMENT_WINDOW = 2048, SPT_LENGTH_STEP = 4, SPT_LENGTH_BITS = 6 };

/* Whether the card could be left waiting for it: it is long and in the list's last eighth, or its
 * row has many segments, whose sums are added when the last is done. */
SPT_IN_LOOP bool must_start_early(const spt_segments *a, spt_segment segment, int64_t at) {
    enum { LONG = 64, MANY = 32 };
    return (segment.end - segment.first > LONG && at >= a->count - a->count / 8) ||
           a->offsets[segment.row + 1] - a->offsets[segment.row] > MANY;
}

SPT_PARALLEL_LOOP(segments_key_by_length, segment_build, b, at) {
    const int32_t number = b->order != NULL ? b->order[at] : (int32_t)at;
    const spt_segment segment = b->segments.list[number];
    const int64_t steps = spt_ceil_div(segment.end - segment.first, SPT_LENGTH_STEP);
    const int64_t shortfall = spt_max((1 << SPT_LENGTH_BITS) - 1 - steps, 0);
    const int64_t window =
        must_start_early(&b->segments, segment, at) ? 0 : 1 + at / SPT_SEGMENT_WINDOW;
    b->pairs.keys[at] = (uint32_t)(window << SPT_LENGTH_BITS | shortfall);
    b->pairs.items[at] = number;
}

#endif
