// The passes of gpu_epilogue.h.
#include "kernels/common/epilogue.cuh"
#include "kernels/vector/join.cuh"

namespace spt {
namespace {

constexpr int THREADS = 256;
constexpr int PER_THREAD = 4;
constexpr int TILE = THREADS * PER_THREAD;

// Without a y, it only adds up the sums.
template <class T>
__global__ void __launch_bounds__(THREADS)
    pass_over_sums(Epilogue<T> e, const T *from, int64_t count, T *dot,
                   spt_vector_scratch *scratch) {
    using R = vector::Real<T>;
    T share{};
    await_operands();
    for (int64_t first = int64_t{blockIdx.x} * TILE + threadIdx.x; first < count;
         first += int64_t{gridDim.x} * TILE) {
        const auto exists = [=](int i) { return first + int64_t{i} * THREADS < count; };
        T sums[PER_THREAD];
#pragma unroll
        for (int i = 0; i < PER_THREAD; i++) {
            sums[i] =
                load_if<Load::operand>(from + first + int64_t{i} * THREADS, exists(i), T{}, 0);
        }
        share += e.y != nullptr ? e.template apply<THREADS>(first, sums, exists)
                                : sums[0] + sums[1] + sums[2] + sums[3];
    }
    R total[vector::PARTS_OF<T>];
    memcpy(total, &share, sizeof share);
    if (dot != nullptr && vector::join_grid<vector::Adding<vector::PARTS_OF<T>>>(
                              total, scratch, 0, blockIdx.x, gridDim.x)) {
        memcpy(&share, total, sizeof share);
        *dot = share;
    }
}

spt_status launch_pass(spt_device *device, spt_value_type type, const spt_gpu_epilogue &epilogue,
                       const void *sums, int64_t count, void *dot, spt_vector_scratch *scratch) {
    const int64_t blocks = spt_max(spt_min(spt_ceil_div(count, TILE), SPT_VECTOR_BLOCKS), 1);
    return with_value_type(type, [&](auto zero) {
        using T = decltype(zero);
        return launch(device, pass_over_sums<T>, {blocks, THREADS, 0, true},
                      typed_epilogue<T>(epilogue), static_cast<const T *>(sums), count,
                      static_cast<T *>(dot), scratch);
    });
}

} // namespace
} // namespace spt

spt_status spt_apply_epilogue_cuda(spt_device *device, spt_vectors shape,
                                   const spt_gpu_epilogue *epilogue, const void *sums, void *dot,
                                   spt_vector_scratch *scratch) {
    return spt::launch_pass(device, shape.value_type, *epilogue, sums, shape.length, dot, scratch);
}

spt_status spt_add_warp_dots_cuda(spt_device *device, spt_value_type type, spt_warp_dots dots,
                                  void *dot, spt_vector_scratch *scratch) {
    return spt::launch_pass(device, type, {}, dots.values, dots.count, dot, scratch);
}
