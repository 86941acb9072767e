#include "kernels/common/product.cuh"
#include "kernels/coo/loops.h"

namespace spt {
namespace {

constexpr int BATCH = 4; // chunks whose loads are in flight together
constexpr int DEFAULT_THREADS = 256;

// A row that goes on past a warp's chunks (or -1), and its sum so far.
template <class T> struct Carry {
    int32_t row;
    T sum;
};

template <class P> __global__ void scale_rows(P p) {
    await_operands();
    const int64_t first = int64_t{blockIdx.x} * blockDim.x * BATCH + threadIdx.x;
#pragma unroll
    for (int64_t i = 0; i < BATCH; i++) {
        if (first + i * blockDim.x < p.rows) {
            p.scale(first + i * blockDim.x);
        }
    }
}

template <class P> __global__ void add_entries(spt_coo_layout a, P p) {
    using T = ValueOf<P>;
    const Reader reader = p.begin();
    const int64_t e = thread_index();
    if (e < a.entries) {
        const int32_t row = reader.once(a.row_idx + e);
        const int32_t col = reader.once(a.col_idx + e);
        const T value = (p.values + e).once(reader);
        await_operands();
        p.add_shared(row, value * p.x[col]);
    }
}

// Walks this warp's chunks, calling `emit(row, sum)` in the lane where each row ends.
template <class P, class Emit, class T = ValueOf<P>>
__device__ Carry<T> walk_chunks(const spt_coo_layout &a, P p, int chunks, Emit emit) {
    const Reader reader = p.begin();
    const auto first = static_cast<int32_t>((thread_index() - lane_index()) * chunks);
    const int32_t last = min(first + chunks * WARP, a.entries);
    Carry<T> carry{-1, T{}};
    for (int32_t start = first; start < last; start += BATCH * WARP) {
        int32_t rows[BATCH];
        int32_t next_rows[BATCH];
        int32_t cols[BATCH];
        T terms[BATCH];
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            const int32_t e = start + i * WARP + lane_index();
            rows[i] = reader.cached(a.row_idx + e, e < last, -1);
            next_rows[i] = reader.cached(a.row_idx + e + 1, e < last, -1);
            cols[i] = reader.once(a.col_idx + e, e < last, -1);
            terms[i] = (p.values + a.first_slot + e).once(reader, e < last);
        }
        if (start == first) {
            await_operands();
        }
        multiply_batch(terms, p, cols);
#pragma unroll
        for (int i = 0; i < BATCH; i++) {
            if (start + i * WARP < last) {
                const bool ends = rows[i] != next_rows[i];
                const T term = lane_index() == 0 ? terms[i] + carry.sum : terms[i];
                const T sum = segmented_sum(term, lanes_where(ends));
                if (ends) {
                    emit(rows[i], sum);
                }
                carry.row = from_lane(ends ? -1 : rows[i], WARP - 1);
                carry.sum = from_lane(ends ? T{} : sum, WARP - 1);
            }
        }
    }
    return carry;
}

template <class P> __global__ void add_segments_atomically(spt_coo_layout a, P p, int chunks) {
    using T = ValueOf<P>;
    const Carry<T> carry =
        walk_chunks(a, p, chunks, [&](int32_t row, T sum) { p.add_shared(row, sum); });
    if (carry.row >= 0 && lane_index() == 0) {
        p.add_shared(carry.row, carry.sum);
    }
}

// Only the warp in which a row ends writes it, then the block's first warp, then the next kernel.
template <class P> __global__ void add_segments(spt_coo_layout a, P p, int chunks) {
    using T = ValueOf<P>;
    __shared__ Carry<T> carries[WARP];
    const Carry<T> open = walk_chunks(a, p, chunks, [&](int32_t row, T sum) { p.add(row, sum); });
    if (lane_index() == 0) {
        carries[warp_in_block()] = open;
    }
    __syncthreads();
    if (warp_in_block() > 0) {
        return;
    }
    const int last = warps_per_block() - 1;
    const Carry<T> carry = lane_index() <= last ? carries[lane_index()] : Carry<T>{-1, T{}};
    const bool ends = carry.row != from_above(carry.row, 1);
    const T sum = segmented_sum(carry.sum, lanes_where(ends));
    if (lane_index() == last) {
        a.carry_row[blockIdx.x] = carry.row;
        static_cast<T *>(a.carry_sum)[blockIdx.x] = sum;
    } else if (ends && carry.row >= 0) {
        p.add(carry.row, sum);
    }
}

// A warp for each carry; the first of a row's carries sums them all.
template <class P> __global__ void add_carries(spt_coo_layout a, P p) {
    using T = ValueOf<P>;
    await_operands();
    const auto block = static_cast<int32_t>(thread_index() / WARP);
    const int32_t row = block < a.blocks ? a.carry_row[block] : -1;
    if (row < 0 || (block > 0 && a.carry_row[block - 1] == row)) {
        return;
    }
    const int last = run_end(block, [&](int i) { return i < a.blocks && a.carry_row[i] == row; });
    const T sum = run_sum(static_cast<const T *>(a.carry_sum), block, last);
    if (lane_index() == 0) {
        p.add(row, sum);
    }
}

Grid walking_grid(const spt_coo_layout &coo, int threads, int chunks) {
    return {spt_ceil_div(coo.entries, int64_t{threads} * chunks), threads};
}

// Scales y, then calls `add` with the product, the layout and the variant's parameters.
template <class F>
spt_status scale_then(const spt_instance *instance, const spt_operands *operands, F add) {
    return with_product(instance, operands, [&](auto p) {
        if (!spt_scalar_is(instance->types.vector, operands->beta, 1)) {
            SPT_TRY(launch_product(instance, scale_rows<decltype(p)>,
                                   grid_for(spt_ceil_div(instance->rows, BATCH), DEFAULT_THREADS),
                                   p));
        }
        const int *parameters = instance->variant.parameters;
        return add(p, layout_of<spt_coo_layout>(instance), parameters[SPT_COO_THREADS],
                   parameters[SPT_COO_CHUNKS]);
    });
}

} // namespace
} // namespace spt

using namespace spt;

spt_status spt_coo_add_cuda(spt_instance *instance, const spt_coo_layout *coo,
                            const spt_operands *operands) {
    return with_product(instance, operands, [&](auto p) {
        return launch_product(instance, add_segments_atomically<decltype(p)>,
                              walking_grid(*coo, DEFAULT_THREADS, BATCH), *coo, p, BATCH);
    });
}

spt_status spt_coo_run_cuda(spt_instance *instance, const spt_operands *operands) {
    return scale_then(instance, operands, [&](auto p, const auto &coo, int threads, int chunks) {
        return launch_product(instance, add_segments_atomically<decltype(p)>,
                              walking_grid(coo, threads, chunks), coo, p, chunks);
    });
}

spt_status spt_coo_atomic_run_cuda(spt_instance *instance, const spt_operands *operands) {
    return scale_then(instance, operands, [&](auto p, const auto &coo, int threads, int) {
        return launch_product(instance, add_entries<decltype(p)>, grid_for(coo.entries, threads),
                              coo, p);
    });
}

spt_status spt_coo_segmented_run_cuda(spt_instance *instance, const spt_operands *operands) {
    return scale_then(instance, operands, [&](auto p, const auto &coo, int threads, int chunks) {
        using P = decltype(p);
        SPT_TRY(launch_product(instance, add_segments<P>, walking_grid(coo, threads, chunks), coo,
                               p, chunks));
        const int64_t carries = coo.blocks > 1 ? coo.blocks : 0;
        return launch_product(instance, add_carries<P>, grid_for(carries * WARP, threads), coo, p);
    });
}
