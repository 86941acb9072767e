// The product on slices of Edge x Edge blocks. A lane's work is a run of block columns, each with
// Edge values and one element of x, taken Batch at a time.
#ifndef SPT_KERNELS_SLICES_MULTIPLY_CUH
#define SPT_KERNELS_SLICES_MULTIPLY_CUH

#include "kernels/common/product.cuh"
#include "kernels/slices/slices.h"

namespace spt {

constexpr int SLICES_MOST_THREADS = 512;

// One lane's view of its slice's columns.
template <bool Wide> struct SliceColumns {
    const uint16_t *low;
    const uint16_t *high;
    int32_t base; // lane l holds base l % 8

    __device__ uint32_t code(const Reader &reader, int step) const {
        const uint32_t bits = reader.once(low + step * WARP);
        return Wide ? bits | static_cast<uint32_t>(reader.once(high + step * WARP)) << 16 : bits;
    }

    static constexpr uint32_t PADDING = Wide ? UINT32_MAX : uint32_t{SPT_SLICE_NOTHING};

    // -1 for padding. The whole warp calls it.
    __device__ int32_t column(uint32_t bits) const {
        if (Wide) {
            return static_cast<int32_t>(bits);
        }
        const int32_t start = from_lane(base, static_cast<int>(bits >> SPT_SLICE_OFFSET_BITS));
        return bits == PADDING ? -1 : start + static_cast<int32_t>(bits % (1U << SPT_SLICE_OFFSET_BITS));
    }
};

template <int Batch, int Edge, bool Wide, class T>
__device__ void sum_lane(T (&sum)[Edge], const Product<T> &p, const Reader &reader,
                         const SliceColumns<Wide> &columns, const T *values, int count) {
    int done = 0;
    do {
        uint32_t codes[Batch];
        T block[Batch][Edge];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            const bool exists = done + i < count;
            if (Batch % Edge != 0 || i % Edge == 0) {
                codes[i] = exists ? columns.code(reader, (done + i) / Edge) : columns.PADDING;
            }
#pragma unroll
            for (int r = 0; r < Edge; r++) {
                block[i][r] = exists ? reader.once(values + ((done + i) * Edge + r) * WARP) : T{};
            }
        }
        int32_t cols[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            cols[i] = Batch % Edge != 0 || i % Edge == 0 ? columns.column(codes[i]) : cols[i - 1];
        }
        if (done == 0) {
            p.await();
        }
        T x[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            const int32_t col = cols[i] * Edge + (Batch % Edge == 0 ? i : done + i) % Edge;
            x[i] = cols[i] >= 0 && (Edge == 1 || col < p.cols) ? p.x[col] : T{};
        }
#pragma unroll
        for (int i = 0; i < Batch; i++) {
#pragma unroll
            for (int r = 0; r < Edge; r++) {
                if (Edge == 1 || !is_zero(block[i][r])) { // a block's zeros are fill
                    sum[r] += block[i][r] * x[i];
                }
            }
        }
        done += Batch;
    } while (done < count);
}

// Joins the warps, then the blocks, of a long row. True in the warp that has the total.
template <int Edge, class T>
__device__ bool join_warps(T (&sum)[Edge], const spt_slices_layout &a, int warps,
                           spt_block_span span) {
    __shared__ T warp_sums[Edge][SLICES_MOST_THREADS / WARP];
#pragma unroll
    for (int r = 0; r < Edge; r++) {
        if (lane_index() == 0) {
            warp_sums[r][warp_in_block()] = sum[r];
        }
    }
    __syncthreads();
    if (warps == 0 || (warp_in_block() & (warps - 1)) != 0) {
        return false;
    }
#pragma unroll
    for (int r = 0; r < Edge; r++) {
        sum[r] = lane_index() < warps ? warp_sums[r][warp_in_block() + lane_index()] : T{};
        sum[r] = group_sum(sum[r], warps);
    }
    return span.count == 1 ||
           join_parts(sum, static_cast<T *>(a.parts) + size_t{Edge} * span.first,
                      a.arrivals + span.first, static_cast<int>(blockIdx.x) - span.first, span.count);
}

template <int Batch, int Edge, class T>
__global__ void __launch_bounds__(SLICES_MOST_THREADS)
    multiply_slices(spt_slices_layout a, Product<T> p) {
    const Reader reader = p.begin();
    const auto lane = static_cast<int32_t>(thread_index());
    const int32_t index = lane / WARP;
    if (index >= a.count) {
        return;
    }
    const bool is_long = static_cast<int32_t>(blockIdx.x) < a.long_blocks;
    const spt_slice slice = reader.cached(a.slices + index);
    const int32_t base = reader.cached(a.bases + index * SPT_SLICE_BASES + lane % SPT_SLICE_BASES);
    const int word = reader.once(a.lanes + lane);
    const spt_block_span span = is_long ? reader.cached(a.spans + blockIdx.x) : spt_block_span{};
    const uint16_t *low = a.low + slice.first_step * WARP;
    const T *values = p.values + slice.first_step * (Edge * Edge * WARP);
    const int count = slice.steps * Edge;
    if (p.prefetch && count > Batch && lane_index() == 0) { // KNOB
        reader.prefetch(low, low + slice.steps * WARP);
        reader.prefetch(values, values + count * Edge * WARP);
    }

    T sum[Edge] = {};
    if (slice.first_high_step < 0) {
        const SliceColumns<false> columns{low + lane_index(), nullptr, base << a.base_shift};
        sum_lane<Batch>(sum, p, reader, columns, values + lane_index(), count);
    } else {
        const SliceColumns<true> columns{low + lane_index(),
                                         a.high + slice.first_high_step * WARP + lane_index(), 0};
        sum_lane<Batch>(sum, p, reader, columns, values + lane_index(), count);
    }

    const int lanes = word == SPT_SLICE_NOTHING ? 0 : 1 << (word >> SPT_SLICE_ROW_BITS);
    for (int distance = min(from_lane(lanes, 0), WARP) / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (int r = 0; r < Edge; r++) {
            const T further = from_above(sum[r], distance);
            if (distance < lanes) {
                sum[r] += further;
            }
        }
    }
    if (is_long && !join_warps(sum, a, lanes / WARP, span)) {
        return;
    }
    const int32_t row = (slice.first_row + word % (1 << SPT_SLICE_ROW_BITS)) * Edge;
#pragma unroll
    for (int r = 0; r < Edge; r++) {
        if (lanes > 0 && (lane_index() & (lanes - 1)) == 0 && (Edge == 1 || row + r < p.rows)) {
            p.finish(row + r, sum[r]);
        }
    }
}

template <int Batch, int Edge, class T>
spt_status launch_slices(const spt_instance *instance, const Product<T> &p) {
    const auto &a = layout_of<spt_slices_layout>(instance);
    return launch_product(instance, multiply_slices<Batch, Edge, T>,
                          grid_for(int64_t{a.count} * WARP, a.threads), a, p);
}

} // namespace spt

#endif
