// A block puts its tile's products in shared memory, then sums them row by row.
#include "kernels/common/product.cuh"
#include "kernels/csr/merge_loops.h"

namespace spt {
namespace {

// A row with more entries than this for each of its lanes gets a whole warp instead.
constexpr int MAX_PER_LANE = 16;

template <int Items, class P, class T = ValueOf<P>>
__device__ void stage_products(const spt_merge_layout &a, const P &p, const Reader &reader,
                               int32_t first, int count, T *products) {
    int32_t cols[Items];
    T values[Items];
#pragma unroll
    for (int i = 0; i < Items; i++) {
        const int at = static_cast<int>(threadIdx.x + i * blockDim.x);
        cols[i] = reader.once(a.csr.col_idx + first + at, at < count, -1);
        values[i] = (p.values + first + at).once(reader, at < count);
    }
    await_operands();
    multiply_batch(values, p, cols);
#pragma unroll
    for (int i = 0; i < Items; i++) {
        products[threadIdx.x + i * blockDim.x] = values[i];
    }
}

// One warp sums the part of row [start, end) that lies in this tile, and joins the other parts.
template <class P, class T = ValueOf<P>>
__device__ void sum_long_row(const spt_merge_layout &a, const P &p, const T *products,
                             spt_merge_cut from, spt_merge_cut to, int32_t row, int32_t start,
                             int32_t end) {
    const int last = min(end, to.entry) - from.entry;
    T sum[1] = {run_sum(products, max(start - from.entry, 0), last)};
    bool whole = start >= from.entry && row < to.row;
    if (!whole) {
        const auto stride = static_cast<uint32_t>(a.stride);
        const uint32_t first_tile = (static_cast<uint32_t>(start) + row + SPT_MERGE_SNAP) / stride;
        const uint32_t last_tile = (static_cast<uint32_t>(end) + row) / stride;
        whole = join_parts(sum, static_cast<T *>(a.parts) + 2 * size_t{first_tile},
                           a.arrivals + first_tile, static_cast<int>(blockIdx.x - first_tile),
                           static_cast<int>(last_tile - first_tile + 1));
    }
    if (whole && lane_index() == 0) {
        p.epilogue(row, sum[0]);
    }
}

template <int Items, class P> __global__ void multiply_merged(spt_merge_layout a, P p) {
    using T = ValueOf<P>;
    const Reader reader = p.begin();
    const spt_merge_cut from = a.cuts[blockIdx.x];
    const spt_merge_cut to = a.cuts[blockIdx.x + 1];
    const int threads = static_cast<int>(blockDim.x);
    T *products = shared_array<T>();
    auto *row_ptr = reinterpret_cast<int32_t *>(products + Items * threads);
    for (int i = static_cast<int>(threadIdx.x); i <= to.row - from.row + 1; i += threads) {
        row_ptr[i] = reader.once(a.csr.row_ptr + min(from.row + i, a.rows));
    }
    stage_products<Items>(a, p, reader, from.entry, to.entry - from.entry, products);
    __syncthreads();

    const int rows = to.row - from.row + (row_ptr[to.row - from.row] < to.entry ? 1 : 0);
    int lane_bits = 0;
    while (lane_bits < 5 && rows << (lane_bits + 1) <= threads) {
        lane_bits++;
    }
    const int lanes = 1 << lane_bits;
    const int lane = lane_index() & (lanes - 1);
    for (int pass = 0; pass < rows; pass += threads >> lane_bits) {
        const int i = pass + (static_cast<int>(threadIdx.x) >> lane_bits);
        const bool exists = i < rows;
        const int32_t start = exists ? row_ptr[i] : from.entry;
        const int32_t end = exists ? row_ptr[i + 1] : from.entry;
        const bool is_long = exists && (start < from.entry || from.row + i == to.row ||
                                        end - start > MAX_PER_LANE * lanes);
        T sum{};
        for (int32_t e = start + lane; !is_long && e < end; e += lanes) {
            sum += products[e - from.entry];
        }
        sum = group_sum(sum, lanes);
        if (exists && !is_long && lane == 0) {
            p.epilogue(from.row + i, sum);
        }
        for (unsigned left = lanes_where(is_long && lane == 0); left != 0; left &= left - 1) {
            const int owner = __ffs(static_cast<int>(left)) - 1;
            sum_long_row(a, p, products, from, to, from.row + from_lane(i, owner),
                         from_lane(start, owner), from_lane(end, owner));
        }
    }
}

} // namespace
} // namespace spt

spt_status spt_merge_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const auto &layout = layout_of<spt_merge_layout>(instance);
    const int threads = instance->variant.parameters[SPT_MERGE_THREADS];
    const int items = instance->variant.parameters[SPT_MERGE_ITEMS];
    return with_product<true>(instance, operands, [&](auto p) {
        using P = decltype(p);
        const size_t limit = static_cast<size_t>(threads) * items;
        const Grid grid{layout.tiles, threads,
                        limit * sizeof(ValueOf<P>) + (limit + 2) * sizeof(int32_t)};
        auto *kernel = items == 2 ? multiply_merged<2, P> : multiply_merged<4, P>;
        return launch_product(instance, items == 8 ? multiply_merged<8, P> : kernel, grid, layout,
                              p);
    });
}
