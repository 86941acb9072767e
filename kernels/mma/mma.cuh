// The tensor cores' product of 16 x 16 by 16 x 8, with sums in f32.
#ifndef SPT_KERNELS_MMA_MMA_CUH
#define SPT_KERNELS_MMA_MMA_CUH

#include "kernels/common/dense.cuh"
#include "kernels/mma/mma.h"

namespace spt {

constexpr int MMA_THREADS = 128;
constexpr int MMA_WARPS = MMA_THREADS / WARP;

// A warp is 8 quads of 4 lanes. Each lane has four of the 16 inner indices, as two pairs of halves:
// its quad's two rows of the left matrix, and its quad's column of the right one.
__device__ inline int quad_index() { return lane_index() / 4; }
__device__ inline int lane_in_quad() { return lane_index() % 4; }

struct Pairs {
    uint32_t first;
    uint32_t second;
};

// Lane l of a quad gets those two rows' sums, in columns 2 l and 2 l + 1.
struct MmaSums {
    float upper[2];
    float lower[2];
};

#define SPT_MMA(type)                                                                              \
    asm volatile("mma.sync.aligned.m16n8k16.row.col.f32." type "." type ".f32 {%0, %1, %2, %3}, "  \
                 "{%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"                                   \
                 : "+f"(sums.upper[0]), "+f"(sums.upper[1]), "+f"(sums.lower[0]),                  \
                   "+f"(sums.lower[1])                                                             \
                 : "r"(upper.first), "r"(lower.first), "r"(upper.second), "r"(lower.second),       \
                   "r"(right.first), "r"(right.second))

template <class V>
__device__ void multiply_add([[maybe_unused]] MmaSums &sums, [[maybe_unused]] Pairs upper,
                             [[maybe_unused]] Pairs lower, [[maybe_unused]] Pairs right) {
#if SPT_ARCH >= 800
    if constexpr (std::is_same_v<V, spt_f16>) {
        SPT_MMA("f16");
    } else {
        SPT_MMA("bf16");
    }
#endif
}

#undef SPT_MMA

} // namespace spt

#endif
