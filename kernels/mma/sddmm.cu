// The tensor cores multiply a step's 16 rows of Y by each half of the tile's rows of X. A quad has
// two rows of each, and its lanes take their 16-byte pieces in turn.
#include "kernels/mma/mma.cuh"
#include "kernels/sddmm/sampling.cuh"

namespace spt {
namespace {

constexpr int RUN = 8;
constexpr int QUAD_COLUMNS = 4 * RUN;

// A lane's share of two rows of a dense matrix, in Pieces * QUAD_COLUMNS columns.
template <class Types, int Pieces> struct TwoRows {
    typename VectorStrip<Types, 1>::Gathered at[2][Pieces];

    // A row of -1 gives zeros.
    __device__ void load(const typename Types::Vector *dense, int64_t ld, int2 rows, int64_t first,
                         int64_t columns) {
#pragma unroll
        for (int piece = 0; piece < Pieces; piece++) {
            const int64_t k = first + (piece * QUAD_COLUMNS + lane_in_quad() * RUN);
            at[0][piece] =
                load_piece<Types, RUN>(dense + rows.x * ld + k, rows.x >= 0 && k < columns);
            at[1][piece] =
                load_piece<Types, RUN>(dense + rows.y * ld + k, rows.y >= 0 && k < columns);
        }
    }

    __device__ Pairs pairs(int row, int i) const {
        return {at[row][i / 2].at[i % 2 * 2], at[row][i / 2].at[i % 2 * 2 + 1]};
    }
};

__device__ int2 columns_at(const spt_mma &a, int64_t step, int32_t end) {
    const int32_t *cols = a.col_idx + step * SPT_MMA_EDGE + quad_index();
    return {load_if<Load::operand>(cols, step < end, -1, 0),
            load_if<Load::operand>(cols + 8, step < end, -1, 0)};
}

// The last stands in for those that the last tile lacks.
__device__ const spt_segment &segment_at(const spt_mma &a, int64_t tile, int row) {
    return a.segments.list[spt_min(tile * SPT_MMA_EDGE + row, a.segments.count - 1)];
}

template <class Types>
__device__ void store(const Sampling<Types> &p, const MmaSums &sums, uint32_t places,
                      const int32_t (&firsts)[2]) {
#pragma unroll
    for (int i = 0; i < 4; i++) {
        const auto place = static_cast<int32_t>(places >> 8 * i & 0xff);
        if (place != SPT_MMA_NO_ENTRY) {
            p.epilogue(firsts[i % 2] + place, i < 2 ? sums.upper[i % 2] : sums.lower[i % 2]);
        }
    }
}

// X stays in registers, unless it is wider than they are.
template <class Types, int Pieces>
__global__ void __launch_bounds__(MMA_THREADS, Pieces > 2 ? 4 : 6)
    sample_tiles(spt_mma a, Sampling<Types> p) {
    constexpr int COLUMNS = Pieces * QUAD_COLUMNS;
    const int64_t tile = thread_index() / WARP;
    if (tile >= a.tiles) {
        return;
    }
    const int32_t first = a.step_ptr[tile];
    const int32_t end = a.step_ptr[tile + 1];
    const int2 rows = {segment_at(a, tile, quad_index()).row,
                       segment_at(a, tile, quad_index() + 8).row};
    int32_t firsts[2][2];
#pragma unroll
    for (int i = 0; i < 4; i++) {
        firsts[i / 2][i % 2] = segment_at(a, tile, i / 2 * 8 + 2 * lane_in_quad() + i % 2).first;
    }
    int2 next = columns_at(a, first, end);
    await_operands();
    TwoRows<Types, Pieces> xs{};
#pragma unroll 1
    for (int64_t step = first; step < end; step++) {
        const int2 cols = next;
        const uint2 places =
            __ldcs(reinterpret_cast<const uint2 *>(a.places) + step * WARP + lane_index());
        next = columns_at(a, step + 1, end);
        MmaSums sums[2] = {};
#pragma unroll 1
        for (int64_t k = 0; k < p.columns; k += COLUMNS) {
            TwoRows<Types, Pieces> ys;
            ys.load(p.y, p.y_strides.row, cols, k, p.columns);
            if (step == first || p.columns > COLUMNS) {
                xs.load(p.x, p.x_strides.row, rows, k, p.columns);
            }
#pragma unroll
            for (int i = 0; i < 4 * Pieces; i++) {
                multiply_add<typename Types::Vector>(sums[i % 2], ys.pairs(0, i / 2),
                                                     ys.pairs(1, i / 2), xs.pairs(i % 2, i / 2));
            }
        }
        store(p, sums[0], places.x, firsts[0]);
        store(p, sums[1], places.y, firsts[1]);
    }
}

} // namespace
} // namespace spt

spt_status spt_mma_sample_cuda(spt_instance *instance, const spt_sddmm_operands *operands) {
    using namespace spt;
    constexpr int LANES = 8;
    if (!has_pieces(*operands, RUN)) {
        return spt_sample_segments(instance, operands, LANES);
    }
    const auto &a = layout_of<spt_mma>(instance);
    const auto run = [&](auto types) {
        using Types = decltype(types);
        const bool is_wide = operands->columns > int64_t{2} * QUAD_COLUMNS;
        return launch_product(instance, is_wide ? sample_tiles<Types, 4> : sample_tiles<Types, 2>,
                              grid_for(int64_t{a.tiles} * WARP, MMA_THREADS), a,
                              sampling_of<Types>(*operands));
    };
    return SPT_WITH_TYPES(SPT_HALF_TYPES, instance->types, run);
}
