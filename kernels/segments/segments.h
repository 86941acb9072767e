/* A CSR's rows, cut into segments of at most `length` entries, and listed in the order in which a
 * GPU should take them.
 *
 *     | a . b c |     with a length of 2, and clustered:
 *     | . d . . |         row      0  2  0  1
 *     | e . . . |         entries  ab e  c  d
 *
 * A product with dense matrices waits for one of their rows for each entry. Clustering lists
 * segments with common columns together, so that most of those rows come from L1 or L2. */
#ifndef SPT_KERNELS_SEGMENTS_SEGMENTS_H
#define SPT_KERNELS_SEGMENTS_SEGMENTS_H

#include "core/primitives.h"
#include "kernels/csr/csr.h"

SPT_BEGIN_C

/* The rounds of clustering, which cost about the same each. 0 keeps the rows' order. */
#define SPT_LEVELS_AXIS SPT_AXIS("levels", 0, 0, 2, 6)

typedef struct spt_segment {
    int32_t first; /* of its entries */
    int32_t end;
    int32_t row;
    int32_t number; /* its place in the rows' order, or -1 if it is a whole row */
} __attribute__((aligned(16))) spt_segment;

typedef struct spt_segments {
    spt_csr_layout csr; /* the caller's while converting; then a copy, if the kernel keeps one */
    int32_t rows;
    int32_t length;
    bool has_empty; /* segments, one for each empty row */
    bool is_sorted; /* by length among neighbours, so that a warp's segments end together */
    int32_t count;
    spt_segment *list;
    int32_t *offsets; /* scratch: for each row, the segments in the rows above it */
} spt_segments;

/* Makes the list, for a kernel that has SPT_LEVELS_AXIS, and whose state starts with an
 * spt_segments in which it has set `length`, `has_empty` and `is_sorted`. */
spt_status spt_segments_analyse(spt_instance *instance, const spt_matrix *matrix);

/* Takes `order` as scratch, and fills it with the places in `list`, cluster by cluster. The result
 * depends only on the pattern. */
spt_status spt_cluster_segments(spt_workspace *memory, const spt_matrix *matrix,
                                const spt_segment *list, int32_t count, int levels,
                                int32_t **order);

SPT_END_C

#endif
