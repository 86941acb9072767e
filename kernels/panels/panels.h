/* Row panels, for scattered matrices, whose time goes on gathering x rather than on bandwidth.
 *
 * A panel is `height` consecutive rows, whose sums a block keeps in shared memory. Its entries are
 * sorted by column, so that a warp's gathers share cache lines, and are cut into chunks of 128.
 * An entry's word is its accumulator (low 16 bits) and its column's offset from the chunk's base.
 * A chunk that spans more columns is wide, and keeps the offsets' upper bits in a second array.
 *
 *     panel 0            panel 1                 panel 2
 *     [chunk][chunk][ch.][chunk][chunk][chunk][c][chunk][ch..]
 *     | block 0          | block 1     | block 2             |
 *
 * Blocks take runs of chunks of equal cost. A panel that is cut, as panel 1 is, becomes column
 * strips: its rows of y are scaled beforehand and each strip adds to them atomically.
 *
 * A row with a large share of its panel would make a warp's lanes fight for one accumulator, so it
 * deals its entries out over spare ones. */
#ifndef SPT_KERNELS_PANELS_H
#define SPT_KERNELS_PANELS_H

#include "kernels/kernel.h"

SPT_BEGIN_C

enum { SPT_PANEL_CHUNK = 128, SPT_PANEL_SPARES = 256, SPT_PANEL_NOTHING = 0xffff };

typedef struct spt_panel_chunk {
    int32_t base;
    int32_t high_chunk; /* -1 unless wide */
} __attribute__((aligned(8))) spt_panel_chunk;

typedef struct spt_panels_layout {
    int32_t height;
    int32_t panels;
    int32_t blocks;
    int threads;
    int32_t cut_panels;
    int32_t *chunk_ptr; /* each panel's first chunk; every panel has one */
    spt_panel_chunk *chunks;
    uint32_t *words;
    uint16_t *high;
    uint16_t *spare_row;  /* for each panel's spares, the local row that it serves */
    int32_t *block_chunk; /* each block's first chunk */
    int32_t *block_panel; /* and that chunk's panel */
    int32_t *cut_panel;
} spt_panels_layout;

spt_status spt_panels_run_cuda(spt_instance *instance, const spt_operands *operands);

/* Lets the kernel have all of a multiprocessor's shared memory. */
spt_status spt_panels_allow_cuda(const spt_instance *instance);

SPT_END_C

#endif
