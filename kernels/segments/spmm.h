/* SpMM on segments. Their entries are copied in the list's order, and each segment's are padded to
 * whole quads, which a lane reads with one load. `first` and `end` are places in that copy.
 *
 *     col_idx   0 2 3 - | 0 - - - | 1 - - -
 *     values    a b c 0 | e 0 0 0 | d 0 0 0
 *
 * A group of lanes sums each segment. Where a row has several, the last lane to finish each strip
 * of columns adds up their sums, in a fixed order.
 *
 * A row that starts at segment s has s - row further segments above it: its place in `arrivals`.
 * Its sums start at twice that, since a split row has at most twice as many as it adds. */
#ifndef SPT_KERNELS_SEGMENTS_SPMM_H
#define SPT_KERNELS_SEGMENTS_SPMM_H

#include "kernels/segments/segments.h"

SPT_BEGIN_C

enum { SPT_QUAD = 4 };

typedef struct spt_segments_spmm {
    spt_segments segments; /* which keep their offsets if a row has several */
    int32_t *col_idx;      /* -1 for padding */
    int32_t *sources;      /* each segment's first entry in the CSR; in `analyse`, in the copy */
    int32_t slab_bytes;    /* of each row of B, that one sweep through A takes; 0 for all */
    void *sums;            /* these two have a place for each strip of columns */
    unsigned *arrivals;    /* which start and end at 0 */
} spt_segments_spmm;

/* Copies what the CSR has for each entry, of 2, 4 or 8 bytes, to the slots. */
spt_status spt_segments_copy_cuda(const spt_instance *instance, void *to, const void *from,
                                  int64_t bytes, int padding);

spt_status spt_segments_run_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
