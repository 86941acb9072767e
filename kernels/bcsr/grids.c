#include "kernels/bcsr/grids_loops.h"

spt_status spt_grids_count(spt_device *device, const spt_patch *patches, int64_t samples,
                           spt_grid_counts *counts) {
    const grids_job job = {patches, samples, counts};
    return grids_count_batch(device, &job, spt_min(samples, GRIDS_BATCHES) * GRIDS_PLACES);
}

int spt_best_shift(const spt_grid_counts *counts, int edge, double min_gain) {
    const uint64_t *blocks = counts->blocks[edge];
    int best = 0;
    for (int shift = 1; shift < edge; shift++) {
        best = blocks[shift] < blocks[best] ? shift : best;
    }
    return (double)blocks[0] > min_gain * (double)blocks[best] ? best : 0;
}
