/* Finding blocks on a CPU, by merging the sorted rows of each block row. A GPU's loops search for
 * each entry by itself, which takes a CPU several times as long. */
#ifndef SPT_KERNELS_BCSR_CPU_BLOCKS_H
#define SPT_KERNELS_BCSR_CPU_BLOCKS_H

#include "kernels/bcsr/blocks.h"

/* Completes blocks->blocks, which has its rows and columns. */
spt_status spt_blocks_merge(spt_workspace *memory, spt_blocks *blocks);

void spt_blocks_map_rows(const spt_device *device, const spt_blocks *blocks, spt_block_order order,
                         int32_t *slot_of);

#endif
