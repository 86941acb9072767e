// The tensor cores compute a tile of C transposed: B's columns are their rows. So each quad has a
// strip of B's columns, each of its lanes loads that from four rows of B, and nothing is shuffled.
#include "kernels/mma/mma.cuh"

namespace spt {
namespace {

constexpr int QUAD_BITS = 3;

// Element i of four strips.
template <class G> __device__ Pairs across(const G (&strips)[4], int i) {
    const int word = i / G::IN_A_WORD;
    const unsigned halves = i % G::IN_A_WORD == 0 ? 0x5410 : 0x7632;
    return {__byte_perm(strips[0].at[word], strips[1].at[word], halves),
            __byte_perm(strips[2].at[word], strips[3].at[word], halves)};
}

__device__ int4 columns_at(const spt_mma &a, int64_t step, int32_t end) {
    const int4 *cols = reinterpret_cast<const int4 *>(a.col_idx + step * SPT_MMA_EDGE);
    return load_if<Load::operand>(cols + lane_in_quad(), step < end, int4{}, 0);
}

// A strip for each of the lane's rows: 2 l and 2 l + 1, and those plus 8. Awaits the operands.
template <class S>
__device__ void sum_steps(S (&strips)[4], const spt_mma &a, const SpmmProduct<S> &p, Place at,
                          int32_t first, int32_t end) {
    const Reader reader = p.begin();
    MmaSums sums[2][S::COUNT / 2] = {};
    int4 next = columns_at(a, first, end);
    await_operands();
#pragma unroll 1
    for (int64_t step = first; step < end; step++) {
        const typename S::Gathered rows[] = {
            p.gather(at, next.x, next.x >= 0), p.gather(at, next.y, next.y >= 0),
            p.gather(at, next.z, next.z >= 0), p.gather(at, next.w, next.w >= 0)};
        const auto *values = reinterpret_cast<const uint2 *>(p.values.slot + step * SPT_MMA_SLOTS);
        uint32_t right[2][2] = {};
        reader.once_into(right[0], values + lane_index(), true);
        reader.once_into(right[1], values + WARP + lane_index(), true);
        next = columns_at(a, step + 1, end);
#pragma unroll
        for (int i = 0; i < S::COUNT; i++) {
            multiply_add<typename S::Vector>(sums[i % 2][i / 2], across(rows, i / 2 * 2),
                                             across(rows, i / 2 * 2 + 1),
                                             {right[i % 2][0], right[i % 2][1]});
        }
    }
#pragma unroll
    for (int row = 0; row < 4; row++) {
#pragma unroll
        for (int i = 0; i < S::COUNT; i += 2) {
            strips[row].at[i] = sums[row / 2][i / 2].upper[row % 2];
            strips[row].at[i + 1] = sums[row / 2][i / 2].lower[row % 2];
        }
    }
}

template <class S> __device__ bool is_finite(const S &strip) {
    float zero = 0;
#pragma unroll
    for (const float value : strip.at) {
        zero += 0 * value;
    }
    return zero == 0;
}

// The tensor cores multiply fill too, which would spread an Inf or NaN of B through the tile.
template <class S>
__device__ S sum_without_fill(const spt_mma &a, const SpmmProduct<S> &p, Place at, int row,
                              int32_t first, int32_t end) {
    S sum{};
#pragma unroll 1
    for (int32_t column = first * SPT_MMA_EDGE; column < end * SPT_MMA_EDGE; column++) {
        const int32_t j = column % SPT_MMA_EDGE;
        const float value = (p.values + ((column - j + row) * SPT_MMA_EDGE + j)).plain();
        if (!is_fill(value)) {
            sum.add_multiple(value, p.gather(at, a.col_idx[column], true));
        }
    }
    return sum;
}

template <class S>
__global__ void __launch_bounds__(MMA_THREADS, S::HAS_PIECES ? 6 : 4)
    multiply_tiles(spt_mma a, SpmmProduct<S> p) {
    Place at = p.place(blockIdx.x);
    at.column += (quad_index() - p.lane()) * S::RUN;
    const int64_t tile = int64_t{at.part} * MMA_WARPS + warp_in_block();
    if (tile >= a.tiles) {
        return;
    }
    const int32_t first = a.step_ptr[tile];
    const int32_t end = a.step_ptr[tile + 1];
    S sums[4];
    sum_steps(sums, a, p, at, first, end);
#pragma unroll 1 // the sums move up instead, which keeps the code short
    for (int turn = 0; turn < 4; turn++) {
        const int row = turn / 2 * 8 + 2 * lane_in_quad() + turn % 2;
        if (tile * SPT_MMA_EDGE + row < a.segments.count) {
            p.epilogue(p.begin(), at, a.segments.list[tile * SPT_MMA_EDGE + row].row,
                       is_finite(sums[0]) ? sums[0] : sum_without_fill(a, p, at, row, first, end));
        }
        sums[0] = sums[1];
        sums[1] = sums[2];
        sums[2] = sums[3];
    }
}

template <class S> spt_status launch_tiles(const spt_instance *instance, SpmmProduct<S> p) {
    if constexpr (IS_HALF<typename S::Vector>) {
        const auto &a = layout_of<spt_mma>(instance);
        p.set_span(QUAD_BITS);
        return launch_product(instance, multiply_tiles<S>,
                              p.grid(spt_ceil_div(a.tiles, MMA_WARPS), MMA_THREADS), a, p);
    } else {
        return SPT_FAIL(SPT_ERROR_DECLINED, "it is not compiled for these types");
    }
}

} // namespace
} // namespace spt

spt_status spt_mma_multiply_cuda(spt_instance *instance, const spt_operands *operands) {
    return spt::with_spmm_product<true, true>(
        instance, operands, spt::WARP, [&](auto p) { return spt::launch_tiles(instance, p); });
}
