#ifndef SPT_KERNELS_SEGMENTS_BUILD_LOOPS_H
#define SPT_KERNELS_SEGMENTS_BUILD_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"
#include "kernels/segments/segments.h"

SPT_PARALLEL_LOOP(segments_count, spt_segments, a, row) {
    const int32_t entries = a->csr.row_ptr[row + 1] - a->csr.row_ptr[row];
    a->offsets[row] = (int32_t)spt_ceil_div(entries, a->length);
}

SPT_PARALLEL_LOOP(segments_cut, spt_segments, a, at) {
    const int32_t number = a->order != NULL ? a->order[at] : (int32_t)at;
    const int32_t row = spt_range_of(a->offsets, a->rows, number);
    const int32_t piece = number - a->offsets[row];
    const int32_t first = a->csr.row_ptr[row] + piece * a->length;
    const int32_t end = (int32_t)spt_min((int64_t)first + a->length, a->csr.row_ptr[row + 1]);
    const spt_segment segment = {first, end, row, piece};
    a->list[at] = segment;
}

#endif
