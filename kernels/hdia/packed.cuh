// Packed DIA's sums: a warp for each group, a lane for each row.
#ifndef SPT_KERNELS_HDIA_PACKED_CUH
#define SPT_KERNELS_HDIA_PACKED_CUH

#include "kernels/dia/sum.cuh"
#include "kernels/hdia/hdia.h"

namespace spt {

// Awaits the operands.
template <int Batch, class P, class T = ValueOf<P>>
__device__ T sum_packed(const spt_hdia_layout &a, const P &p, const Reader &reader, int32_t row,
                        int32_t first, int32_t last, int32_t slot) {
    constexpr int AT_ONCE = WARP / Batch * Batch;
    const unsigned my_bit = 1U << lane_index();
    T sum{};
    int32_t d = first;
    do { // each lane fetches one diagonal's description for the whole warp
        const bool listed = lane_index() < AT_ONCE && d + lane_index() < last;
        const int32_t my_offset = reader.cached(&a.masked[d + lane_index()].offset, listed);
        const unsigned my_mask = reader.cached(&a.masked[d + lane_index()].mask, listed);
        const int count = min(last - d, AT_ONCE);
        int done = 0;
        do {
            T values[Batch];
            T x[Batch];
            bool stored[Batch];
#pragma unroll
            for (int i = 0; i < Batch; i++) {
                const unsigned mask = from_lane(my_mask, done + i);
                stored[i] = (mask & my_bit) != 0;
                values[i] =
                    (p.values + (slot + __popc(mask & (my_bit - 1)))).cached(reader, stored[i]);
                slot += __popc(mask);
            }
            if (d + done == first) {
                await_operands();
            }
#pragma unroll
            for (int i = 0; i < Batch; i++) {
                x[i] = p.gather(row + from_lane(my_offset, done + i), stored[i]);
            }
#pragma unroll
            for (int i = 0; i < Batch; i++) {
                sum += values[i] * x[i];
            }
            done += Batch;
        } while (done < count);
        d += AT_ONCE;
    } while (d < last);
    return sum;
}

} // namespace spt

#endif
