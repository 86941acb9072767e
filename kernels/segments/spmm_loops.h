#ifndef SPT_KERNELS_SEGMENTS_SPMM_LOOPS_H
#define SPT_KERNELS_SEGMENTS_SPMM_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/segments/spmm.h"

SPT_PARALLEL_LOOP(segments_pad, spt_segments_spmm, a, at) {
    const spt_segment segment = a->segments.list[at];
    a->sources[at] = (int32_t)spt_round_up(segment.end - segment.first, SPT_QUAD);
}

SPT_PARALLEL_LOOP(segments_move, spt_segments_spmm, a, at) {
    spt_segment *segment = &a->segments.list[at];
    const int32_t source = segment->first;
    segment->first = a->sources[at];
    segment->end += segment->first - source;
    a->sources[at] = source;
}

#endif
