// A lane's share of one row of a dense block.
#ifndef SPT_KERNELS_COMMON_STRIP_CUH
#define SPT_KERNELS_COMMON_STRIP_CUH

#include "kernels/common/warp.cuh"

namespace spt {

// A half type's strip as it is loaded. It is widened only as it is used, so that a batch in flight
// takes half the registers.
template <class V, int Run, int Pieces> struct HalfStrip {
    static constexpr int IN_A_WORD = Run > 1 ? 2 : 1;

    uint32_t at[Run * Pieces / IN_A_WORD];

    __device__ float operator[](int i) const {
        return widen(V{static_cast<uint16_t>(at[i / IN_A_WORD] >> 16 * (i % IN_A_WORD))});
    }
};

// Pieces of Run neighbouring columns. The lanes of a group take a piece each in turn, so that one
// instruction reads a stretch of the row. With 2 lanes, a Run of 2 and 2 Pieces:
//
//     column  0 1 2 3 4 5 6 7
//     lane    0 0 1 1 0 0 1 1
template <class Of, int Run, int Pieces> struct Strip {
    using Types = Of;
    using Value = typename Types::Compute;
    using T = Value;
    using Vector = typename Types::Vector;
    using Gathered = std::conditional_t<IS_HALF<Vector>, HalfStrip<Vector, Run, Pieces>, Strip>;
    static constexpr int RUN = Run;
    static constexpr int PIECES = Pieces;
    static constexpr int COUNT = Run * Pieces;
    static constexpr bool HAS_PIECES = Run * sizeof(Vector) == sizeof(int4) && Pieces <= 2;

    T at[COUNT];

    __device__ const T &operator[](int i) const { return at[i]; }

    __device__ void operator+=(const Strip &other) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            at[i] += other.at[i];
        }
    }

    __device__ void add_multiple(T factor, const Gathered &other) {
#pragma unroll
        for (int i = 0; i < COUNT; i++) {
            at[i] += factor * other[i];
        }
    }
};

// For rows that are contiguous and aligned.
template <class Types, int Pieces>
using VectorStrip = Strip<Types, sizeof(int4) / sizeof(typename Types::Vector), Pieces>;

// For any strides.
template <class Types>
using ScalarStrip = Strip<Types, 1, sizeof(typename Types::Compute) <= sizeof(double) ? 8 : 4>;

// The rows of B whose loads a lane keeps in flight together.
template <class S> constexpr int BATCH_OF = sizeof(S) <= 2 * sizeof(int4) ? 4 : 2;

template <class Types, int Run, int Pieces, class F>
__device__ Strip<Types, Run, Pieces> by_parts(Strip<Types, Run, Pieces> strip, F apply) {
#pragma unroll
    for (auto &value : strip.at) {
        value = by_parts(value, apply);
    }
    return strip;
}

// One that another block wrote during this kernel.
template <class S> __device__ S fresh_strip(const S *from) {
    S strip;
#pragma unroll
    for (int i = 0; i < S::COUNT; i++) {
        strip.at[i] = load_fresh(&from->at[i]);
    }
    return strip;
}

// The sum over each 2^group_bits neighbouring groups of 2^span_bits lanes, in the first of them.
template <class S> __device__ S sum_of_groups(S sum, int span_bits, int group_bits) {
    for (int bit = span_bits; bit < span_bits + group_bits; bit++) {
        sum += from_above(sum, 1 << bit);
    }
    return sum;
}

// Carries sums from group to group through a block of threads, in a fixed order. A group that
// `restarts` passes on only its own `sum`, and any other adds it to what it receives. Gives what
// this group receives, and leaves in `sum` what it passes on. `room` holds a strip for each thread
// of a group in each warp. All threads call it, and must meet again before `room` is reused.
template <class S> __device__ S carry_through_block(S &sum, bool restarts, int span_bits, S *room) {
    __shared__ bool warp_restarts[WARP];
    const int span = 1 << span_bits;
    const int lane = lane_index() & (span - 1);
    const int group_start = lane_index() - lane;
    const unsigned restarting = lanes_where(restarts);
    const unsigned before = restarting & ((1U << group_start) - 1);
    const int reach = restarts      ? 0
                      : before != 0 ? group_start + span - (WARP - __clz(static_cast<int>(before)))
                                    : group_start;
    for (int distance = span; distance < WARP; distance *= 2) {
        const S below = from_below(sum, distance);
        if (distance <= reach) {
            sum += below;
        }
    }
    if (group_start + span == WARP) {
        room[(warp_in_block() << span_bits) + lane] = sum;
    }
    if (lane_index() == 0) {
        warp_restarts[warp_in_block()] = restarting != 0;
    }
    S received = from_below(sum, span % WARP);
    if (group_start == 0) {
        received = S{};
    }
    __syncthreads();
    S earlier{};
    for (int warp = before == 0 ? warp_in_block() - 1 : -1; warp >= 0; warp--) {
        earlier += room[(warp << span_bits) + lane];
        if (warp_restarts[warp]) {
            break;
        }
    }
    received += earlier;
    if (!restarts) {
        sum += earlier;
    }
    return received;
}

} // namespace spt

#endif
