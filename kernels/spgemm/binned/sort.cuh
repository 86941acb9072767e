// A bitonic sort of a warp's registers. Lane l has the keys from l K on.
#ifndef SPT_KERNELS_SPGEMM_BINNED_SORT_CUH
#define SPT_KERNELS_SPGEMM_BINNED_SORT_CUH

#include "kernels/common/warp.cuh"

namespace spt {

// Orders each key with the one whose index differs by PARTNER's bits.
template <int PARTNER, int K> __device__ void order_in_lane(uint32_t (&keys)[K]) {
#pragma unroll
    for (int k = 0; k < K; k++) {
        if (k < (k ^ PARTNER)) {
            const uint32_t low = min(keys[k], keys[k ^ PARTNER]);
            keys[k ^ PARTNER] = max(keys[k], keys[k ^ PARTNER]);
            keys[k] = low;
        }
    }
}

template <int PARTNER, int K>
__device__ void order_across_lanes(uint32_t (&keys)[K], int partner_lane) {
    const bool is_lower = lane_index() < (lane_index() ^ partner_lane);
    uint32_t others[K];
#pragma unroll
    for (int k = 0; k < K; k++) {
        others[k] = __shfl_xor_sync(ALL_LANES, keys[k ^ PARTNER], partner_lane);
    }
#pragma unroll
    for (int k = 0; k < K; k++) {
        keys[k] = is_lower ? min(keys[k], others[k]) : max(keys[k], others[k]);
    }
}

template <int DISTANCE, int K> __device__ void merge_in_lane(uint32_t (&keys)[K]) {
    if constexpr (DISTANCE > 0) {
        order_in_lane<DISTANCE>(keys);
        merge_in_lane<DISTANCE / 2>(keys);
    }
}

template <int SIZE, int K> __device__ void sort_in_lane(uint32_t (&keys)[K]) {
    if constexpr (SIZE > 1) {
        sort_in_lane<SIZE / 2>(keys);
        order_in_lane<SIZE - 1>(keys);
        merge_in_lane<SIZE / 4>(keys);
    }
}

template <int K> __device__ void sort_in_warp(uint32_t (&keys)[K]) {
    sort_in_lane<K>(keys);
#pragma unroll 1
    for (int lanes = 2; lanes <= WARP; lanes *= 2) {
        order_across_lanes<K - 1>(keys, lanes - 1);
#pragma unroll 1
        for (int distance = lanes / 4; distance > 0; distance /= 2) {
            order_across_lanes<0>(keys, distance);
        }
        merge_in_lane<K / 2>(keys);
    }
}

} // namespace spt

#endif
