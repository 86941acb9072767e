// How kernels read a matrix: once each, without pushing x out of the caches, and early.
#ifndef SPT_KERNELS_COMMON_STREAM_CUH
#define SPT_KERNELS_COMMON_STREAM_CUH

#include <cstdint>
#include <cstring>
#include <cuda_runtime.h>

#ifdef __CUDA_ARCH__
#define SPT_ARCH __CUDA_ARCH__
#else
#define SPT_ARCH 0
#endif

namespace spt {

// Programmatic dependent launch. A product lets the next kernel on the stream be launched while it
// still runs, and itself reads its matrix before it waits for the kernel ahead of it. Only x, y and
// scratch arrays need the wait, so they must never be read through __ldg or __restrict__, which
// would let the compiler move the read above it.
__device__ inline void release_next_kernel() {
#if SPT_ARCH >= 900
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

__device__ inline void await_operands() {
#if SPT_ARCH >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Reads arrays that no running kernel writes. A fraction of their lines stays in L2 like any
// other data, to be found there by the next product; the rest are the first to be evicted.
class Reader {
  public:
    __device__ explicit Reader([[maybe_unused]] float resident) {
#if SPT_ARCH >= 800
        asm("createpolicy.fractional.L2::evict_normal.L2::evict_first.b64 %0, %1;"
            : "=l"(policy)
            : "f"(resident));
#endif
    }

    // For a warp that uses all of the sectors it touches: they take no room in L1.
    template <class T> __device__ T once(const T *from) const { return read<false>(from); }

    // For sectors whose other words a later read needs.
    template <class T> __device__ T cached(const T *from) const { return read<true>(from); }

    // Starts moving [first, last) into L2, but for a ragged end. One lane calls it.
    __device__ void prefetch([[maybe_unused]] const void *first,
                             [[maybe_unused]] const void *last) const {
#if SPT_ARCH >= 900
        const uint64_t from = reinterpret_cast<uint64_t>(first) & ~uint64_t{15};
        const uint64_t to = reinterpret_cast<uint64_t>(last) & ~uint64_t{15};
        if (to > from) {
            asm volatile("cp.async.bulk.prefetch.L2.global.L2::cache_hint [%0], %1, %2;" ::"l"(from),
                         "r"(static_cast<uint32_t>(to - from)), "l"(policy));
        }
#endif
    }

  private:
    uint64_t policy = 0;

#define SPT_LOAD(shape, operands, ...)                                                             \
    if constexpr (Cached) {                                                                        \
        asm volatile("ld.global.nc.L2::cache_hint." shape " " operands ";"                         \
                     : __VA_ARGS__                                                                 \
                     : "l"(from), "l"(policy));                                                    \
    } else {                                                                                       \
        asm volatile("ld.global.nc.L1::no_allocate.L2::cache_hint." shape " " operands ";"         \
                     : __VA_ARGS__                                                                 \
                     : "l"(from), "l"(policy));                                                    \
    }

    template <bool Cached, class T> __device__ T read(const T *from) const {
#if SPT_ARCH >= 800
        T value;
        if constexpr (sizeof(T) == 2) {
            SPT_LOAD("u16", "%0, [%1], %2", "=h"(value))
        } else if constexpr (sizeof(T) == 4) {
            uint32_t word;
            SPT_LOAD("b32", "%0, [%1], %2", "=r"(word))
            memcpy(&value, &word, sizeof value);
        } else if constexpr (sizeof(T) == 8) {
            uint64_t word;
            SPT_LOAD("b64", "%0, [%1], %2", "=l"(word))
            memcpy(&value, &word, sizeof value);
        } else {
            uint64_t words[2];
            SPT_LOAD("v2.b64", "{%0, %1}, [%2], %3", "=l"(words[0]), "=l"(words[1]))
            memcpy(&value, words, sizeof value);
        }
        return value;
#else
        return *from;
#endif
    }

#undef SPT_LOAD
};

} // namespace spt

#endif
