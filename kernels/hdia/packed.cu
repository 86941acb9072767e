// Packed DIA: a warp for each group, a lane for each row.
#include "kernels/common/product.cuh"
#include "kernels/hdia/hdia.h"

namespace spt {
namespace {

template <int BATCH, class T> __global__ void multiply_packed(spt_hdia_layout a, Product<T> p) {
    const Reader reader = p.begin();
    const auto row = static_cast<int32_t>(thread_index());
    const int32_t group = row / WARP;
    if (group >= a.groups) {
        return;
    }
    const int32_t first = __ldg(a.dia.group_ptr + group);
    const int32_t last = __ldg(a.dia.group_ptr + group + 1);
    int32_t slot = __ldg(a.value_ptr + group);
    if (p.prefetch && lane_index() == 0) { // KNOB
        reader.prefetch(p.values + slot, p.values + __ldg(a.value_ptr + group + 1));
    }
    T sum{};
    int32_t d = first;
    do { // each lane fetches one diagonal's description for the whole warp
        const spt_masked_diagonal mine = d + lane_index() < last
                                             ? reader.once(a.masked + d + lane_index())
                                             : spt_masked_diagonal{0, 0};
        const int count = min(last - d, WARP);
        int done = 0;
        do {
            int32_t cols[BATCH];
            T values[BATCH];
#pragma unroll
            for (int i = 0; i < BATCH; i++) {
                const unsigned mask = from_lane(mine.mask, done + i);
                const int32_t offset = from_lane(mine.offset, done + i);
                cols[i] = is_my_bit(mask) ? row + offset : -1;
                values[i] = is_my_bit(mask)
                                ? reader.cached(p.values + slot + __popc(mask & lanes_below()))
                                : T{};
                slot += __popc(mask);
            }
            if (d + done == first) {
                p.await();
            }
            add_batch(sum, p, cols, values);
            done += BATCH;
        } while (done < count);
        d += WARP;
    } while (d < last);
    if (row < p.rows) {
        p.finish(row, sum);
    }
}

} // namespace
} // namespace spt

spt_status spt_pdia_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const Grid grid = grid_for(instance->rows, instance->variant.parameters[SPT_DIA_THREADS]);
    return with_product(instance, operands, [&](auto p) {
        using T = ValueOf<decltype(p)>;
        return launch_product(instance, spt_knobs[3] ? multiply_packed<4, T> : multiply_packed<8, T>, grid, // KNOB
                              layout_of<spt_hdia_layout>(instance), p);
    });
}
