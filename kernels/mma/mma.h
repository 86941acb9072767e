/* Dense tiles for the tensor cores, in f16 and bf16. A tile is 16 neighbours in a list of segments,
 * with only the columns that they have. Those come in steps of 16, and a warp takes a tile step by
 * step. With 2 in place of 16:
 *
 *     | a . b . c |     col_idx   0 2 | 4 -
 *     | d . . . e |     values    a b | c 0
 *                                 d 0 | e 0
 *
 * The columns come from merging the rows as they are. So in a row that is unsorted or has repeats,
 * each entry still gets a slot of its own, and a tile may have a column twice. */
#ifndef SPT_KERNELS_MMA_MMA_H
#define SPT_KERNELS_MMA_MMA_H

#include "kernels/sddmm/gpu.h"

SPT_BEGIN_C

enum {
    SPT_MMA_EDGE = 16,
    SPT_MMA_SLOTS = SPT_MMA_EDGE * SPT_MMA_EDGE, /* of a step */
    SPT_MMA_NO_ENTRY = 0xff
};

typedef struct spt_mma {
    spt_segments segments;
    int32_t tiles;
    int32_t steps;
    int32_t *step_ptr; /* for each tile, the steps before it */
    int32_t *col_idx;  /* -1 for padding */
    /* SDDMM's: for each slot, its entry's place in its segment. A step has 8 for each lane in turn,
     * in the order of that lane's results. */
    uint8_t *places;
    int32_t *slot_of; /* SpMM's, while converting */
} spt_mma;

/* Declines unless both the card and the code for it have the instruction. */
spt_status spt_mma_check_device(void);

spt_status spt_mma_multiply_cuda(spt_instance *instance, const spt_operands *operands);
spt_status spt_mma_sample_cuda(spt_instance *instance, const spt_sddmm_operands *operands);

SPT_END_C

#endif
