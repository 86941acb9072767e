/* Symmetric BCSR on a CPU: each pair of mirrored blocks is read once, and serves two block rows.
 *
 * Each thread has a range of block rows, and writes only those. So a block whose mirror image is
 * in another thread's range is single, as the diagonal ones are. With rows 0 to 2 in one range:
 *
 *     | A B . C |     singles  A C | D | F | c G
 *     | b D E . |     pairs    B | E | |
 *     | . e F . |     mirrors  b' | e' | |          transposed, so equal to the pairs if symmetric
 *     | c . . G |
 *
 * The three lists follow one another in the slots, and a block is stored by rows. A row adds its
 * pairs' share of later rows to a ring of sums, which is as long as a pair reaches. */
#ifndef SPT_KERNELS_SBCSR_SBCSR_H
#define SPT_KERNELS_SBCSR_SBCSR_H

#include "kernels/bcsr/blocks.h"
#include "kernels/common/symmetry.h"
#include "kernels/operations/product.h"

enum { SPT_SBCSR_SPARE_SLOTS = 8 }; /* after each of the last two lists, for a vector's load */

typedef struct spt_block_list {
    int32_t *row_ptr;
    int32_t *col_idx;
    int32_t count;
} spt_block_list;

typedef struct spt_sbcsr {
    int edge;
    int shift;
    bool has_fill; /* inside the matrix; what is outside meets a zero for x, or reaches no y */
    int parts;
    int32_t *part_ptr; /* each thread's first block row */
    spt_block_list singles;
    spt_block_list pairs;
    spt_triangle_values triangle; /* the singles and the pairs */
    spt_isa isa;                  /* no wider than a block's row needs */
    int32_t ring_rows;            /* a power of two */
    int64_t ring_bytes;           /* of all; a ring's row is a whole number of vectors */
    void *rings;                  /* zeros between products */

    /* While converting. */
    spt_blocks blocks;
} spt_sbcsr;

spt_status spt_sbcsr_run(spt_instance *instance, const spt_operands *operands);

#endif
