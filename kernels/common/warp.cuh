// Sums across the lanes of a warp. All 32 lanes make each call.
//
// None takes a difference of prefix sums, which would let one row's Inf or rounding reach another.
#ifndef SPT_KERNELS_COMMON_WARP_CUH
#define SPT_KERNELS_COMMON_WARP_CUH

#include "kernels/common/number.cuh"

namespace spt {

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

__device__ inline int lane_index() { return static_cast<int>(threadIdx.x % WARP); }
__device__ inline int warp_in_block() { return static_cast<int>(threadIdx.x / WARP); }
__device__ inline int warps_per_block() { return static_cast<int>(blockDim.x / WARP); }
__device__ inline unsigned lanes_below() { return (1U << lane_index()) - 1; }
__device__ inline unsigned lanes_where(bool holds) { return __ballot_sync(ALL_LANES, holds); }

template <class T> __device__ T from_lane(T value, int lane) {
    return by_parts(value, [=](auto part) { return __shfl_sync(ALL_LANES, part, lane); });
}
// thread / WARP, in a way that shows the compiler that all lanes have the same. That saves
// registers.
__device__ inline int32_t warp_of(int32_t thread) {
    return static_cast<int32_t>(from_lane(static_cast<uint32_t>(thread) / WARP, 0));
}
template <class T> __device__ T from_above(T value, int distance) {
    return by_parts(value, [=](auto part) { return __shfl_down_sync(ALL_LANES, part, distance); });
}
template <class T> __device__ T from_below(T value, int distance) {
    return by_parts(value, [=](auto part) { return __shfl_up_sync(ALL_LANES, part, distance); });
}

// The sum over each aligned group of `lanes`, a power of two, in the group's first lane.
template <class T> __device__ T group_sum(T value, int lanes) {
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        value += from_above(value, distance);
    }
    return value;
}

template <class T> __device__ T warp_sum(T value) { return group_sum(value, WARP); }

// The sum from the start of this lane's segment up to this lane. `ends` has a bit for the last
// lane of each segment.
template <class T> __device__ T segmented_sum(T value, unsigned ends) {
    const int start = WARP - __clz(static_cast<int>(ends & lanes_below()));
    const int reach = lane_index() - start;
#pragma unroll
    for (int distance = 1; distance < WARP; distance *= 2) {
        const T below = from_below(value, distance);
        if (distance <= reach) {
            value += below;
        }
    }
    return value;
}

// The sum of terms[first, last), in lane 0.
template <class T> __device__ T run_sum(const T *terms, int first, int last) {
    T sum{};
#pragma unroll 8
    for (int i = first + lane_index(); i < last; i += WARP) {
        sum += terms[i];
    }
    return warp_sum(sum);
}

// Where the run that starts at `first` stops satisfying `belongs`. It gallops, as most are short.
template <class F> __device__ int run_end(int first, F belongs) {
    int stride = 1;
    for (; belongs(first + stride); stride *= 2) {
        first += stride;
    }
    for (stride /= 2; stride > 0; stride /= 2) {
        first += belongs(first + stride) ? stride : 0;
    }
    return first + 1;
}

} // namespace spt

#endif
