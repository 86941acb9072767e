#include "kernels/bcsr/blocks.h"
#include "kernels/bcsr/spmm.h"
#include "kernels/common/dense.cuh"

namespace spt {
namespace {

// sums[r] += the square of a block's values at `values`, times the rows of x from `col`. Only
// `height` rows and `width` columns of the square are inside the block and the matrix.
template <int Side, class S>
__device__ void add_square(S (&sums)[Side], const SpmmProduct<S> &p, const Reader &reader, Place at,
                           Values<typename S::Types> values, int edge, int32_t col, int height,
                           int width) {
    typename S::Value factors[Side][Side];
    S strips[Side];
#pragma unroll
    for (int c = 0; c < Side; c++) {
        strips[c] = p.gather(at, col + c, c < width);
#pragma unroll
        for (int r = 0; r < Side; r++) {
            factors[c][r] = (values + c * edge + r).cached(reader, c < width && r < height);
        }
    }
#pragma unroll
    for (int c = 0; c < Side; c++) {
#pragma unroll
        for (int r = 0; r < Side; r++) {
            if (!is_fill(factors[c][r])) {
                sums[r].add_multiple(p.turned(factors[c][r]), strips[c]);
            }
        }
    }
}

// A group takes Side rows of a block row, so a larger edge is cut into `bands` of rows.
template <int Side, class S>
__global__ void __launch_bounds__(SPMM_MAX_THREADS, thread_blocks_holding<S>(2 * Side + 1))
    multiply_blocks(spt_bcsr_layout a, SpmmProduct<S> p, uint32_t bands, int share_bits) {
    constexpr int VALUES_PER_FETCH = 64 / sizeof(typename S::Value);
    const Reader reader = p.begin();
    const Place at = p.place();
    const auto band = static_cast<uint32_t>(p.group(at) >> share_bits);
    const int share = static_cast<int>(p.group(at)) & (a.lanes - 1);
    const uint32_t block_row = bands == 1 ? band : band / bands;
    const auto top = static_cast<int>(band - block_row * bands) * Side;
    const int64_t row = int64_t{block_row} * a.edge + top - a.shift;
    const auto height = static_cast<int>(spt_min(a.edge - top, p.rows - row));
    const int32_t first = reader.cached(a.blocks.row_ptr + block_row, height > 0);
    const int32_t last = reader.cached(a.blocks.row_ptr + block_row + 1, height > 0);
    const int area = a.edge * a.edge;
    int32_t k = first + share;
    int32_t next = reader.cached(a.blocks.col_idx + k, k < last);
    // A group has only one block's values in flight, so the row's first ones are sent for now.
    const int team = 1 << (p.span_bits + share_bits);
    for (int i = lane_index() & (team - 1); i < WARP; i += team) {
        if (i * VALUES_PER_FETCH < (last - first) * area) {
            (p.values + first * area + i * VALUES_PER_FETCH).prefetch();
        }
    }
    await_operands();
    S sums[Side] = {};
    for (; k < last; k += a.lanes) {
        const int32_t col = spt_block_left(next, a.edge, a.shift);
        const int width = min(a.edge, p.cols - col);
        next = reader.cached(a.blocks.col_idx + k + a.lanes, k + a.lanes < last);
        for (int left = 0; left < width; left += Side) {
            add_square(sums, p, reader, at, p.values + (k * area + left * a.edge + top), a.edge,
                       col + left, height, width - left);
        }
    }
#pragma unroll
    for (int r = 0; r < Side; r++) {
        sums[r] = sum_of_groups(sums[r], p.span_bits, share_bits);
        if (r < height && row + r >= 0 && share == 0) {
            p.epilogue(reader, at, row + r, sums[r]);
        }
    }
}

} // namespace
} // namespace spt

spt_status spt_bcsr_spmm_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const auto &a = layout_of<spt_bcsr_layout>(instance);
    const int side = (a.edge & (a.edge - 1)) == 0 ? 2 : 3;
    const auto bands = static_cast<uint32_t>(spt_ceil_div(a.edge, side));
    const int64_t groups = spt_ceil_div(instance->rows + a.shift, a.edge) * bands * a.lanes;
    return with_spmm_product(instance, operands, WARP / a.lanes, [&](auto p) {
        using S = StripOf<decltype(p)>;
        return launch_product(instance, side == 2 ? multiply_blocks<2, S> : multiply_blocks<3, S>,
                              p.grid_for_groups(groups, a.threads), a, p, bands,
                              spt_ceil_log2(a.lanes));
    });
}
