#include "kernels/slices/flat_loops.h"
#include "kernels/slices/multiply.cuh"

namespace spt {
namespace {

// What only long rows need comes last, so that the others read fewer lines of parameters.
template <int Depth, bool HasLongRows, class P>
__global__ void __launch_bounds__(SLICES_MAX_THREADS, 2)
    multiply_flat(spt_flat_layout a, P p, Epilogue<ValueOf<P>> e, spt_slices_layout slices) {
    using T = ValueOf<P>;
    const Reader reader(1);
    const uint32_t lane = blockIdx.x * blockDim.x + threadIdx.x;
    const uint32_t slot = (lane - lane_index()) * Depth + lane_index();
    int32_t cols[Depth];
    T terms[Depth];
#pragma unroll
    for (int i = 0; i < Depth; i++) {
        cols[i] = reader.once(a.cols + slot + WarpSteps{}(i));
    }
    (p.values + slot).fetch(terms, reader, WarpSteps{}, [](int) { return true; });
    const uint32_t word = reader.once(a.lanes + lane);
    const int lanes = (1 << word % (1U << SPT_FLAT_CLASS_BITS)) >> 1;
    const int most_lanes = from_lane(lanes, 0);
    await_operands();
    multiply_batch(terms, p, cols);
#pragma unroll
    for (int distance = Depth / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (int i = 0; i < distance; i++) {
            terms[i] += terms[i + distance];
        }
    }
    T sum[] = {terms[0]};
#pragma unroll 1
    for (int distance = 1; distance < min(most_lanes, WARP); distance *= 2) {
        const T further = from_above(sum[0], distance);
        if (distance < lanes) {
            sum[0] += further;
        }
    }
    auto warp = static_cast<int32_t>(lane / WARP);
    if (HasLongRows && static_cast<int32_t>(blockIdx.x) < a.long_blocks) {
        const spt_block_span span =
            lanes < static_cast<int>(blockDim.x) ? spt_block_span{0, 1} : slices.spans[blockIdx.x];
        if (!join_warps(sum, slices, lanes / WARP, span)) {
            return;
        }
        warp = span.count > 1 ? first_warp_of(span) : warp;
    }
    write_row(p, e, warp, static_cast<int32_t>(word >> SPT_FLAT_CLASS_BITS), sum[0],
              lanes > 0 && (lane_index() & (lanes - 1)) == 0);
}

template <int Depth, class P> auto *kernel_for(const spt_flat_layout &a) {
    return a.long_blocks > 0 ? multiply_flat<Depth, true, P> : multiply_flat<Depth, false, P>;
}

} // namespace
} // namespace spt

spt_status spt_flat_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const auto &b = layout_of<spt_flat_build>(instance);
    const spt_slices_layout &a = b.slices.layout;
    return with_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        auto *deeper = a.depth == 4 ? kernel_for<4, P>(b.layout) : kernel_for<8, P>(b.layout);
        return launch_fusing(instance, a.depth == 2 ? kernel_for<2, P>(b.layout) : deeper,
                             grid_for(int64_t{a.count} * WARP, a.threads), b.layout, p, a);
    });
}
