#ifndef SPT_KERNELS_BCSR_GRIDS_LOOPS_H
#define SPT_KERNELS_BCSR_GRIDS_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/bcsr/grids.h"

/* More batches give a GPU more threads, and cost more atomics. */
enum { GRIDS_BATCHES = 128, GRIDS_PLACES = SPT_EDGES * SPT_LAST_EDGE };

typedef struct grids_job {
    const spt_patch *patches;
    int64_t samples;
    spt_grid_counts *counts;
} grids_job;

/* The places that hold an entry, in the block of the patch's middle. */
SPT_IN_LOOP int grids_count_stored(const spt_patch *patch, int edge, int shift) {
    const int top = SPT_PATCH_REACH - (patch->row + shift) % edge;
    const int left = SPT_PATCH_REACH - (patch->col + shift) % edge;
    uint64_t block = 0;
    for (int r = 0; r < edge; r++) {
        block = block << edge | ((uint32_t)patch->stored[top + r] >> left & ((1U << edge) - 1));
    }
    return spt_count_bits((uint32_t)block) + spt_count_bits((uint32_t)(block >> 32));
}

/* An iteration for each batch of samples, edge and shift. In an unsorted row a patch may miss even
 * its own entry. */
SPT_PARALLEL_LOOP(grids_count_batch, grids_job, job, i) {
    const int edge = SPT_FIRST_EDGE + (int)(i % GRIDS_PLACES) / SPT_LAST_EDGE;
    const int shift = (int)(i % SPT_LAST_EDGE);
    if (shift >= edge) {
        return;
    }
    uint64_t blocks = 0;
    for (int64_t at = i / GRIDS_PLACES; at < job->samples; at += GRIDS_BATCHES) {
        const spt_patch *patch = &job->patches[at];
        const int stored = (int)spt_max(grids_count_stored(patch, edge, shift), 1);
        blocks += (uint32_t)(SPT_WHOLE_BLOCK / stored / patch->copies);
    }
    spt_atomic_add64(&job->counts->blocks[edge][shift], blocks);
}

#endif
