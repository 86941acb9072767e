/* Symmetric BCSR on a GPU: only the blocks on and above the diagonal are read.
 *
 * A tile is a window of block rows, laid out as slices.h describes, and has a block of threads. Its
 * halo is the block columns that it reaches beyond its own rows. The threads keep x and the sums
 * for the tile and its halo in shared memory, where a block adds to its own row and to its
 * column's. The sums then go to y atomically.
 *
 *     | A B . C |     tile 0, rows 0 and 1     halo     2 3
 *     | b D E . |                              blocks   A B C | D E
 *     | . e F . |                              columns  0 1 3 | 1 2      own rows, then the halo
 *     | c . . G |                              images   . b'c'| . e'
 *
 * The images follow all blocks in the slots, transposed, and are read only if they differ. */
#ifndef SPT_KERNELS_SBCSR_TILES_H
#define SPT_KERNELS_SBCSR_TILES_H

#include "kernels/common/symmetry.h"
#include "kernels/slices/slices.h"

SPT_BEGIN_C

/* Beside a column: it is the row's own, or padding. */
enum { SPT_TILE_NO_IMAGE = 0x8000 };

typedef struct spt_sbcsr_tiles {
    int edge;
    int shift;
    int threads;
    int32_t height;
    int32_t count;
    int32_t widest;      /* the most columns of a tile */
    int32_t *first_lane; /* of each tile */
    int32_t *halo_ptr;
    int32_t *halo;
    int32_t *step_ptr; /* each slice's first step */
    uint16_t *lanes;
    uint16_t *columns;
    spt_triangle_values upper;
} spt_sbcsr_tiles;

spt_status spt_sbcsr_tiles_allow_cuda(const spt_instance *instance);
spt_status spt_sbcsr_tiles_check_symmetry_cuda(spt_instance *instance, void *state);
spt_status spt_sbcsr_tiles_run_cuda(spt_instance *instance, const spt_operands *operands);

SPT_END_C

#endif
