/* SpMM on segments. A group of lanes sums each. Where a row has several, the last lane to finish
 * each strip of columns adds up their sums, in a fixed order.
 *
 * A row that starts at segment s has s - row further segments above it: its place in `arrivals`.
 * Its sums start at twice that, since a split row has at most twice as many as it adds. */
#ifndef SPT_KERNELS_SEGMENTS_SPMM_H
#define SPT_KERNELS_SEGMENTS_SPMM_H

#include "kernels/segments/segments.h"

SPT_BEGIN_C

typedef struct spt_segments_spmm {
    spt_segments segments;
    int32_t slab_bytes; /* of each row of B, that one sweep through A takes; 0 for all */
    void *sums;         /* these two have a place for each strip of columns */
    unsigned *arrivals; /* which start and end at 0 */
} spt_segments_spmm;

spt_status spt_segments_spmm_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
