#ifndef SPT_KERNELS_SEGMENTS_SPMM_LOOPS_H
#define SPT_KERNELS_SEGMENTS_SPMM_LOOPS_H

#include "core/parallel_loop.h"
#include "core/value.h"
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

/* So many iterations take a segment's slots in turn. */
enum { SPT_COPY_LANES = 8 };

typedef struct segment_copy {
    const spt_segment *list;
    const int32_t *sources;
    spt_value_type type; /* 0 for columns */
    const void *from;
    void *to;
} segment_copy;

SPT_PARALLEL_LOOP(segments_copy, segment_copy, c, i) {
    const spt_segment segment = c->list[i / SPT_COPY_LANES];
    const int32_t source = c->sources[i / SPT_COPY_LANES];
    const int32_t length = segment.end - segment.first;
    const spt_number zero = {0, 0};
    for (int64_t k = i % SPT_COPY_LANES; k < spt_round_up(length, SPT_QUAD); k += SPT_COPY_LANES) {
        if (c->type == 0) {
            ((int32_t *)c->to)[segment.first + k] =
                k < length ? ((const int32_t *)c->from)[source + k] : -1;
        } else {
            spt_value_set(c->type, c->to, segment.first + k,
                          k < length ? spt_value_get(c->type, c->from, source + k) : zero);
        }
    }
}

#endif
