/* A `vec` is LANES values: 8, 4 or 2 with x86's vector instructions, and 1 in plain C. Vectors add
 * with +. Bit i of a mask stands for lane i, and higher bits are ignored. Pointers need only a
 * value's alignment, unless said otherwise.
 *
 *     vec_splat(v)               v in every lane
 *     vec_load(p)  vec_store(p, v)
 *     vec_stream(p, v)           a store past the caches, aligned to the vector; then vec_fence()
 *     vec_load_where(p, mask)    0 in the other lanes, whose memory is not touched
 *     vec_store_where(p, v, mask)  likewise
 *     vec_values(p)              the matrix's values in LANES slots
 *     vec_values_expand(p, mask) those from p on, in the mask's lanes; may read LANES slots
 *     vec_pick(x, at, gather)    x[at[i]], by one gather instruction or by a load for each lane
 *     vec_pick16(x, at, gather)  the same with 16-bit places
 *     vec_pick8(x, at)           the same with 8-bit places, by loads
 *     vec_pick_runs(x, at, n, to)  to[c] = x[at[i] + c] for c < n <= 4; only if HAS_PICK_RUNS
 *     vec_pick_padded(...)       vec_pick, with 0 where at[i] is negative
 *     vec_keep(v, mask)          0 in the other lanes
 *     vec_conj(v)                the conjugates; fill stays fill
 *     vec_fma(a, x, sum)         sum + a x
 *     vec_fma_where(a, x, sum, mask)  the same, but sum in the other lanes, where a must be finite
 *     vec_fma_stored(a, x, sum)  the same, but sum where a is fill (no bit set), whatever x is
 *     vec_sum(v)                 of the lanes
 *
 * one_type.h includes this for each copy of a body. */

#ifndef VEC_INLINE
#define VEC_INLINE static inline __attribute__((always_inline))
#define VEC_UNROLL _Pragma("GCC unroll 8")
#define LANES (ISA == 0 ? 1 : ISA == 512 ? 8 : 32 / VALUE_BYTES)
#define vec TYPED(vec)
#define vec_splat TYPED(vec_splat)
#define vec_load TYPED(vec_load)
#define vec_store TYPED(vec_store)
#define vec_stream TYPED(vec_stream)
#define vec_fence TYPED(vec_fence)
#define vec_load_where TYPED(vec_load_where)
#define vec_store_where TYPED(vec_store_where)
#define vec_values TYPED(vec_values)
#define vec_values_expand TYPED(vec_values_expand)
#define vec_pick TYPED(vec_pick)
#define vec_pick16 TYPED(vec_pick16)
#define HAS_PICK_RUNS (ISA != 0 && !IS_COMPLEX && VALUE_BYTES == 8)
#define vec_pick_runs TYPED(vec_pick_runs)
#define vec_pick8 TYPED(vec_pick8)
#define vec_pick_padded TYPED(vec_pick_padded)
#define vec_keep TYPED(vec_keep)
#define vec_conj TYPED(vec_conj)
#define vec_fma TYPED(vec_fma)
#define vec_fma_where TYPED(vec_fma_where)
#define vec_fma_stored TYPED(vec_fma_stored)
#define vec_sum TYPED(vec_sum)
#endif

#if ISA == 0
#include "kernels/common/simd_plain.h"
#else
#include "kernels/common/simd_x86.h"
#endif

/* epilogue() for LANES rows */
VEC_INLINE void TYPED(lanes_epilogue)(const TYPED(product) * p, int64_t row, vec sums) {
    vec y = vec_splat(0);
    if (p->beta != 0) {
        y = vec_fma(vec_splat(p->beta), vec_load(p->y + row), y);
    }
    vec_store(p->y + row, vec_fma(vec_splat(p->alpha), sums, y));
}

/* Whether lanes_stream will do in place of lanes_epilogue, for rows that start a line. It pays
 * where y would leave the cache before it is next read. */
VEC_INLINE bool TYPED(may_stream)(const TYPED(product) * p) {
    return p->beta == 0 && (uintptr_t)p->y % SPT_LINE_BYTES == 0;
}

VEC_INLINE void TYPED(lanes_stream)(const TYPED(product) * p, int64_t row, vec sums) {
    vec_stream(p->y + row, vec_fma(vec_splat(p->alpha), sums, vec_splat(0)));
}

/* epilogue() for `count` rows */
static inline void TYPED(rows_epilogue)(const TYPED(product) * p, int32_t first, int32_t count,
                                        const value *sums) {
    int32_t at = 0;
    for (; at + LANES <= count; at += LANES) {
        TYPED(lanes_epilogue)(p, first + at, vec_load(sums + at));
    }
    for (; at < count; at++) {
        TYPED(epilogue)(p, first + at, sums[at]);
    }
}
