#include "kernels/common/epilogue.cuh"
#include "kernels/sellp/loops.h"

namespace spt {
namespace {

constexpr int MAX_THREADS = 1024;

// The sum over the `alignment` threads that share a row, `height` apart, in the first of them.
template <class T> __device__ T sum_across(T sum, int height, int alignment, bool is_first) {
    if (height * alignment <= WARP) {
        for (int distance = height * alignment / 2; distance >= height; distance /= 2) {
            sum += from_above(sum, distance);
        }
        return sum;
    }
    T *sums = shared_array<T>() + threadIdx.x;
    *sums = sum;
    __syncthreads();
    for (int other = height; is_first && other < height * alignment; other += height) {
        sum += sums[other];
    }
    return sum;
}

// A slice has 2^slice_bits threads, and thread t reads its slots t, t + that, and so on.
template <class P>
__global__ void __launch_bounds__(MAX_THREADS)
    multiply_sellp(spt_sellp_layout a, P p, Epilogue<ValueOf<P>> e, int slice_bits) {
    using T = ValueOf<P>;
    const Reader reader = p.begin();
    const int64_t slice = thread_index() >> slice_bits;
    const auto thread = static_cast<uint32_t>(thread_index() - (slice << slice_bits));
    const auto stride = static_cast<uint32_t>(a.height * a.alignment);
    const bool exists = slice < a.slices && thread < stride;
    const uint32_t first = exists ? a.slice_ptr[slice] + thread : 0;
    const uint32_t last = exists ? a.slice_ptr[slice + 1] : 0;
    const int64_t position = slice * a.height + thread;
    const bool writes = thread < static_cast<uint32_t>(a.height) && position < p.rows;
    const int64_t row = writes && a.row_at != nullptr ? reader.once(a.row_at + position) : position;
    T sum = strided_sum<false>(p, reader, a.col_idx, first, last, stride);
    if (a.alignment > 1) {
        sum = sum_across(sum, a.height, a.alignment, writes);
    }
    write_row(p, e, static_cast<int32_t>(thread_index() / WARP), static_cast<int32_t>(row), sum,
              writes);
}

} // namespace
} // namespace spt

spt_status spt_sellp_run_cuda(spt_instance *instance, const spt_operands *operands) {
    using namespace spt;
    const auto &a = layout_of<spt_sellp_layout>(instance);
    const int64_t slice_threads = int64_t{a.height} * a.alignment;
    return with_product(instance, operands, [&](auto p) {
        using P = decltype(p);
        Grid grid = grid_for(a.slices * slice_threads, a.threads);
        grid.shared_bytes =
            a.alignment > 1 && slice_threads > WARP ? a.threads * sizeof(ValueOf<P>) : 0;
        return launch_fusing(instance, multiply_sellp<P>, grid, a, p, spt_ceil_log2(slice_threads));
    });
}
