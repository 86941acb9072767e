// The product on slices of Edge x Edge blocks. A lane's work is a run of block columns, each with
// Edge values and one element of x, taken Batch at a time.
#ifndef SPT_KERNELS_SLICES_MULTIPLY_CUH
#define SPT_KERNELS_SLICES_MULTIPLY_CUH

#include "kernels/bcsr/blocks.h"
#include "kernels/codes/coded.cuh"
#include "kernels/common/epilogue.cuh"
#include "kernels/slices/slices.h"

namespace spt {

constexpr int SLICES_MAX_THREADS = 512;

// -1 for padding. The whole warp calls it.
__device__ inline int32_t narrow_column(uint32_t code, int32_t base) {
    const int32_t start = from_lane(base, static_cast<int>(code >> SPT_SLICE_OFFSET_BITS));
    const auto offset = static_cast<int32_t>(code % (1U << SPT_SLICE_OFFSET_BITS));
    return code == SPT_SLICE_NOTHING ? -1 : start + offset;
}

// One lane's sums over a slice of `count` block columns. Lane l holds the slice's base l % 8.
template <int Batch, int Edge, class P, class V, class T = ValueOf<P>>
__device__ __forceinline__ void sum_lane(T (&sum)[Edge], const P &p, const Reader &reader,
                                         const uint16_t *low, const uint16_t *high, bool is_wide,
                                         int32_t base, V values, int count, int shift) {
    constexpr bool WHOLE_BLOCKS = Batch % Edge == 0; // or else each column reads its own index
    constexpr int INDICES = WHOLE_BLOCKS ? Batch / Edge : Batch;
    constexpr int SHARING = Batch / INDICES;
    int done = 0;
    do {
        uint32_t lows[INDICES];
        uint32_t highs[INDICES];
        typename V::Raw raw[Batch * Edge];
#pragma unroll
        for (int i = 0; i < INDICES; i++) {
            const bool exists = done + i * SHARING < count;
            const ptrdiff_t step = WHOLE_BLOCKS ? done / Edge + ptrdiff_t{i} : (done + i) / Edge;
            lows[i] = reader.once(low + step * WARP, exists, SPT_SLICE_NOTHING);
            highs[i] = is_wide ? reader.once(high + step * WARP, exists, SPT_SLICE_NOTHING) : 0;
        }
        values.fetch(raw, reader, WarpSteps{}, [=](int i) { return done + i / Edge < count; });
        int32_t cols[INDICES];
#pragma unroll
        for (int i = 0; i < INDICES; i++) {
            cols[i] = is_wide ? static_cast<int32_t>(highs[i] << 16 | lows[i])
                              : narrow_column(lows[i], base);
        }
        if (done == 0) {
            await_operands();
        }
        T x[Batch];
#pragma unroll
        for (int i = 0; i < Batch; i++) {
            const int32_t block_col = cols[i / SHARING];
            const int32_t left = Edge == 1 ? block_col : spt_block_left(block_col, Edge, shift);
            const int32_t col = left + (WHOLE_BLOCKS ? i : done + i) % Edge;
            x[i] = p.gather(col, block_col >= 0 && (Edge == 1 || col < p.cols));
        }
        T block[Batch * Edge];
        values.decode(block, raw, WarpSteps{});
#pragma unroll
        for (int i = 0; i < Batch * Edge; i++) {
            if (Edge == 1 || !is_fill(block[i])) {
                sum[i % Edge] += block[i] * x[i / Edge];
            }
        }
        done += Batch;
        values += ptrdiff_t{Batch} * Edge * WARP;
    } while (done < count);
}

// Joins the warps, then the blocks, of a long row. True in the warp that has the total.
template <int Edge, class T>
__device__ bool join_warps(T (&sum)[Edge], const spt_slices_layout &a, int warps,
                           spt_block_span span) {
    __shared__ T warp_sums[Edge][SLICES_MAX_THREADS / WARP];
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
    return span.count == 1 || join_parts(sum, static_cast<T *>(a.parts) + size_t{Edge} * span.first,
                                         a.arrivals + span.first,
                                         static_cast<int>(blockIdx.x) - span.first, span.count);
}

// Any of a long row's blocks may be the one that writes it.
__device__ inline int32_t first_warp_of(spt_block_span span) {
    return span.first * warps_per_block();
}

template <int Batch, int Edge, class P>
__global__ void __launch_bounds__(SLICES_MAX_THREADS)
    multiply_slices(spt_slices_layout a, P p, Epilogue<ValueOf<P>> e) {
    using T = ValueOf<P>;
    const Reader reader = p.begin();
    const int32_t lane = p.thread(a.long_blocks);
    // With warp_of here, the compiler moves the values' loads behind the wait for the columns.
    const int32_t index = lane / WARP;
    if (index >= a.count) {
        return;
    }
    const bool is_long = static_cast<int32_t>(blockIdx.x) < a.long_blocks;
    const int4 words = __ldg(reinterpret_cast<const int4 *>(a.slices + index));
    const spt_slice slice{words.x, words.y, words.z, words.w};
    const auto base = static_cast<int32_t>(
        reader.once(a.bases + (index * SPT_SLICE_BASES + lane_index() % SPT_SLICE_BASES))
        << a.base_shift);
    const auto word = static_cast<int>(reader.once(a.lanes + lane));
    const spt_block_span span = is_long ? a.spans[blockIdx.x] : spt_block_span{};
    const uint16_t *low = a.low + (slice.first_step * WARP + lane_index());
    const uint16_t *high = a.high + (slice.first_high_step * WARP + lane_index());
    const bool is_wide = slice.first_high_step >= 0;
    const int count = slice.steps * Edge;

    T sum[Edge] = {};
    p.values.template visit<Edge == 1>([&](auto values) {
        values += slice.first_step * (Edge * Edge * WARP) + lane_index();
        if constexpr (Edge > 1 && ValuesOf<P>::IS_CODED) { // two copies would be large, for little
            sum_lane<Batch>(sum, p, reader, low, high, is_wide, base, values, count, a.shift);
        } else if (is_wide) {
            sum_lane<Batch>(sum, p, reader, low, high, true, base, values, count, a.shift);
        } else {
            sum_lane<Batch>(sum, p, reader, low, high, false, base, values, count, a.shift);
        }
    });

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
    const int32_t row =
        (slice.first_row + word % (1 << SPT_SLICE_ROW_BITS)) * Edge - (Edge == 1 ? 0 : a.shift);
    const bool writes = lanes > 0 && (lane_index() & (lanes - 1)) == 0;
    write_rows(p, e, span.count > 1 ? first_warp_of(span) : index, row, sum, [&](int r) {
        return writes &&
               (Edge == 1 || static_cast<uint32_t>(row + r) < static_cast<uint32_t>(p.rows));
    });
}

template <int Batch, int Edge, class P>
spt_status launch_slices(const spt_instance *instance, const P &p) {
    const auto &a = layout_of<spt_slices_layout>(instance);
    return launch_fusing(instance, multiply_slices<Batch, Edge, P>,
                         grid_for(int64_t{a.count} * WARP, a.threads), a, p);
}

} // namespace spt

#endif
