#include "kernels/common/dense.cuh"
#include "kernels/segments/spmm.h"

namespace spt {
namespace {

constexpr int THREADS = 256;

template <class S>
__device__ S segment_sum(const int32_t *col_idx, const SpmmProduct<S> &p, const Reader &reader,
                         Place at, spt_segment segment) {
    constexpr int BATCH = BATCH_OF<S>;
    S sum{};
#pragma unroll 1
    for (int32_t e = segment.first; e < segment.end; e += BATCH) {
        int32_t cols[BATCH];
        typename S::Value values[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            cols[i] = reader.cached(col_idx + e + i, e + i < segment.end, -1);
            values[i] = (p.values + e + i).cached(reader, e + i < segment.end);
        }
        p.add_batch(sum, at, cols, values);
    }
    return sum;
}

// Leaves a segment's sum for the row's others. The last lane to do so gets true, and their total.
template <class S>
__device__ bool join(S &sum, const spt_segments_spmm &a, const SpmmProduct<S> &p, Place at,
                     spt_segment segment) {
    const int32_t *row_ptr = a.segments.csr.row_ptr + segment.row;
    const int32_t own = (segment.first - row_ptr[0]) / a.segments.length;
    const int32_t last = (row_ptr[1] - row_ptr[0] - 1) / a.segments.length;
    const int64_t above = segment.number - own - segment.row;
    const int64_t strips = int64_t{p.tiles} << p.span_bits;
    const int64_t strip = (int64_t{at.tile} << p.span_bits) + p.lane();
    S *sums = static_cast<S *>(a.sums) + 2 * above * strips + strip;
    sums[own * strips] = sum;
    __threadfence();
    if (static_cast<int32_t>(atomicInc(a.arrivals + above * strips + strip, last)) != last) {
        return false;
    }
    __threadfence();
    sum = S{};
#pragma unroll 2
    for (int32_t other = 0; other <= last; other++) {
        sum += fresh_strip(sums + other * strips);
    }
    return true;
}

// With `parts` set, all the blocks for one tile of columns come before those for the next.
template <class S>
__global__ void __launch_bounds__(THREADS, thread_blocks_holding<S>(BATCH_OF<S> + 1))
    multiply_segments(spt_segments_spmm a, SpmmProduct<S> p, uint32_t parts) {
    const Reader reader = p.begin();
    const Place at =
        p.place(parts > 0 ? blockIdx.x % parts * p.tiles + blockIdx.x / parts : blockIdx.x);
    const int64_t group = p.group(at);
    if (group >= a.segments.count) {
        return;
    }
    const spt_segment segment = a.segments.list[group];
    await_operands();
    S sum = segment_sum(a.segments.csr.col_idx, p, reader, at, segment);
    if (segment.number < 0 || join(sum, a, p, at, segment)) {
        p.epilogue(reader, at, segment.row, sum);
    }
}

} // namespace
} // namespace spt

spt_status spt_segments_spmm_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const auto &a = layout_of<spt_segments_spmm>(instance);
    return with_spmm_product<true, true>(instance, operands, WARP, [&](auto p) {
        using S = StripOf<decltype(p)>;
        if (a.slab_bytes > 0) {
            const int lanes = a.slab_bytes / static_cast<int>(S::COUNT * sizeof *p.x);
            p.set_span(std::min(p.span_bits, spt_ceil_log2(lanes)));
        }
        const Grid grid = p.grid_for_groups(a.segments.count, THREADS);
        const auto parts = static_cast<uint32_t>(a.slab_bytes > 0 ? grid.blocks / p.tiles : 0);
        return launch_product(instance, multiply_segments<S>, grid, a, p, parts);
    });
}
