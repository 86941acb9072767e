#ifndef SPT_KERNELS_SLICES_FLAT_LOOPS_H
#define SPT_KERNELS_SLICES_FLAT_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/slices/flat.h"

/* Also for the idle lanes that fill the last block of threads. */
SPT_PARALLEL_LOOP(flat_place_lane, spt_flat_build, b, lane) {
    const spt_slices_build *s = &b->slices;
    const int64_t slice = lane / SPT_SLICE_LANES;
    const uint32_t word = slice < s->layout.count ? s->layout.lanes[lane] : SPT_SLICE_NOTHING;
    const bool is_idle = word == SPT_SLICE_NOTHING;
    const uint32_t lane_bits = word >> SPT_SLICE_ROW_BITS;
    const uint32_t row =
        is_idle ? 0 : s->layout.slices[slice].first_row + word % (1U << SPT_SLICE_ROW_BITS);
    b->layout.lanes[lane] = is_idle ? 0 : row << SPT_FLAT_CLASS_BITS | (lane_bits + 1);
    for (int32_t step = 0; step < s->layout.depth; step++) {
        const int64_t slot =
            (slice * s->layout.depth + step) * SPT_SLICE_LANES + lane % SPT_SLICE_LANES;
        b->layout.cols[slot] = -1;
        if (!is_idle && step < s->lane_steps[lane]) {
            const int32_t e =
                s->lane_entry[lane] + (step << spt_min(lane_bits, SPT_SLICE_LANE_BITS));
            b->layout.cols[slot] = s->pattern.col_idx[e];
            s->slot_of[e] = (int32_t)slot;
        }
    }
}

#endif
