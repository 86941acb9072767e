// Joining the totals of a reduction's threads, in a fixed order. A total is F::PARTS real numbers,
// and F::join combines two.
#ifndef SPT_KERNELS_VECTOR_JOIN_CUH
#define SPT_KERNELS_VECTOR_JOIN_CUH

#include "kernels/common/warp.cuh"
#include "kernels/vector/vector.h"

namespace spt::vector {

constexpr int MAX_THREADS = 512;

template <int Parts> struct Adding {
    static constexpr int PARTS = Parts;
    template <class R> static __device__ R join(R a, R b) { return a + b; }
};

template <class F, class R> __device__ void join_lanes(R *total, int lanes) {
#pragma unroll
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
#pragma unroll
        for (int i = 0; i < F::PARTS; i++) {
            total[i] = F::join(total[i], from_above(total[i], distance));
        }
    }
}

// Leaves the block's total with thread 0.
template <class F, class R> __device__ void join_threads(R *total) {
    __shared__ R of_warp[MAX_THREADS / WARP][F::PARTS];
    join_lanes<F>(total, WARP);
    if (lane_index() == 0) {
        for (int i = 0; i < F::PARTS; i++) {
            of_warp[warp_in_block()][i] = total[i];
        }
    }
    __syncthreads();
    if (warp_in_block() == 0) {
        for (int i = 0; i < F::PARTS; i++) {
            total[i] = lane_index() < warps_per_block() ? of_warp[lane_index()][i] : 0;
        }
        join_lanes<F>(total, MAX_THREADS / WARP);
    }
}

// Gives whether this is the vector's last block to arrive, whose thread 0 then has all blocks'
// total.
template <class F, class R>
__device__ bool join_blocks(R *total, spt_vector_scratch *scratch, unsigned vector, unsigned block,
                            unsigned blocks) {
    __shared__ bool is_last;
    R *parts = reinterpret_cast<R *>(scratch->parts) + size_t{vector} * blocks * F::PARTS;
    if (threadIdx.x == 0) {
        for (int i = 0; i < F::PARTS; i++) {
            parts[block * F::PARTS + i] = total[i];
        }
        __threadfence();
        is_last = atomicInc(&scratch->arrivals[vector], blocks - 1) == blocks - 1;
        __threadfence();
    }
    __syncthreads();
    if (!is_last) {
        return false;
    }
    for (int i = 0; i < F::PARTS; i++) {
        total[i] = 0;
    }
    for (unsigned other = threadIdx.x; other < blocks; other += blockDim.x) {
        for (int i = 0; i < F::PARTS; i++) {
            total[i] = F::join(total[i], load_fresh(&parts[other * F::PARTS + i]));
        }
    }
    join_threads<F>(total);
    return true;
}

// Both. Gives whether this is the one thread that has the whole grid's total.
template <class F, class R>
__device__ bool join_grid(R *total, spt_vector_scratch *scratch, unsigned vector, unsigned block,
                          unsigned blocks) {
    join_threads<F>(total);
    return (blocks == 1 || join_blocks<F>(total, scratch, vector, block, blocks)) &&
           threadIdx.x == 0;
}

} // namespace spt::vector

#endif
