/* What every file may assume, in C and in CUDA C++. */
#ifndef SPT_CORE_BASE_H
#define SPT_CORE_BASE_H

#include <sparsetune.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define SPT_BEGIN_C extern "C" {
#define SPT_END_C }
#else
#define SPT_BEGIN_C
#define SPT_END_C
#endif

/* A small function that host and device code both call. */
#ifdef __CUDACC__
#define SPT_INLINE static inline __host__ __device__
#else
#define SPT_INLINE static inline
#endif

#define SPT_COUNT(array) ((int)(sizeof(array) / sizeof((array)[0])))
#define SPT_PRINTF(format_at, first_at) __attribute__((format(printf, format_at, first_at)))

SPT_INLINE int64_t spt_min(int64_t a, int64_t b) { return a < b ? a : b; }
SPT_INLINE int64_t spt_max(int64_t a, int64_t b) { return a > b ? a : b; }
SPT_INLINE int64_t spt_ceil_div(int64_t a, int64_t b) { return (a + b - 1) / b; }
SPT_INLINE int64_t spt_round_up(int64_t a, int64_t b) { return spt_ceil_div(a, b) * b; }

/* The smallest b with 2^b >= n: the bits needed to tell n things apart. */
SPT_INLINE int spt_ceil_log2(int64_t n) {
    int bits = 0;
    while (((int64_t)1 << bits) < n) {
        bits++;
    }
    return bits;
}

SPT_INLINE int spt_count_bits(uint32_t bits) {
#ifdef __CUDA_ARCH__
    return __popc(bits);
#else
    return __builtin_popcount(bits);
#endif
}

/* The first position in [first, last) of an ascending array that holds `key` or more. */
SPT_INLINE int32_t spt_lower_bound(const int32_t *sorted, int32_t first, int32_t last,
                                   int64_t key) {
    while (first < last) {
        const int32_t middle = first + (last - first) / 2;
        if (sorted[middle] < key) {
            first = middle + 1;
        } else {
            last = middle;
        }
    }
    return first;
}

/* Scrambles a counter into 64 well-mixed bits (the SplitMix64 finaliser). */
SPT_INLINE uint64_t spt_mix(uint64_t z) {
    z += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

#endif
