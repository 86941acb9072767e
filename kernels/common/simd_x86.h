/* simd.h for AVX2 and AVX-512. A complex lane is its two parts side by side. */

#define IS_DOUBLE (VALUE_BYTES == (IS_COMPLEX ? 16 : 8))

#if ISA == 512 && IS_DOUBLE
typedef __m512d vec;
#define X86(name) _mm512_##name##_pd
#elif IS_DOUBLE
typedef __m256d vec;
#define X86(name) _mm256_##name##_pd
#else
typedef __m256 vec;
#define X86(name) _mm256_##name##_ps
#endif

VEC_INLINE vec vec_load(const value *from) { return X86(loadu)((const void *)from); }
_Static_assert(_Generic((stored)0, value: 1, default: 0), "vec_values must widen the values");
VEC_INLINE vec vec_values(const stored *from) { return vec_load(from); }
VEC_INLINE void vec_store(value *to, vec v) { X86(storeu)((void *)to, v); }
VEC_INLINE void vec_stream(value *to, vec v) { X86(stream)((void *)to, v); }
VEC_INLINE void vec_fence(void) { _mm_sfence(); }

/* Arithmetic. */

#if IS_COMPLEX
#define EXCHANGED(v) X86(permute)(v, IS_DOUBLE ? 0x5 : 0xb1)

VEC_INLINE vec vec_splat(value v) {
#if IS_DOUBLE
    return (vec){__real__ v, __imag__ v, __real__ v, __imag__ v};
#else
    return (vec){__real__ v, __imag__ v, __real__ v, __imag__ v,
                 __real__ v, __imag__ v, __real__ v, __imag__ v};
#endif
}

VEC_INLINE vec vec_conj(vec v) { return X86(blend)(v, X86(setzero)() - v, IS_DOUBLE ? 0xa : 0xaa); }

VEC_INLINE vec vec_fma(vec a, vec x, vec sum) {
    const vec re = X86(permute)(a, IS_DOUBLE ? 0x0 : 0xa0);
    const vec im = X86(permute)(a, IS_DOUBLE ? 0xf : 0xf5);
    return X86(fmaddsub)(re, x, X86(fmaddsub)(im, EXCHANGED(x), sum));
}
#else
#define EXCHANGED(v) (v)

VEC_INLINE vec vec_splat(value v) { return X86(set1)(v); }
VEC_INLINE vec vec_conj(vec v) { return v; }
VEC_INLINE vec vec_fma(vec a, vec x, vec sum) { return X86(fmadd)(a, x, sum); }
#endif

VEC_INLINE value vec_sum(vec v) {
#if LANES == 8 && IS_DOUBLE
    return _mm512_reduce_add_pd(v);
#else
    value lanes[LANES];
    vec_store(lanes, v);
    VEC_UNROLL
    for (int half = LANES / 2; half > 0; half /= 2) {
        VEC_UNROLL
        for (int lane = 0; lane < half; lane++) {
            lanes[lane] += lanes[lane + half];
        }
    }
    return lanes[0];
#endif
}

/* Masks. */

#if ISA == 512
VEC_INLINE vec vec_keep(vec v, unsigned mask) { return X86(maskz_mov)((__mmask8)mask, v); }

VEC_INLINE vec vec_load_where(const value *from, unsigned mask) {
    return X86(maskz_loadu)((__mmask8)mask, from);
}

VEC_INLINE void vec_store_where(value *to, vec v, unsigned mask) {
    X86(mask_storeu)(to, (__mmask8)mask, v);
}

VEC_INLINE vec vec_values_expand(const stored *from, unsigned mask) {
    return X86(maskz_expand)((__mmask8)mask, vec_values(from));
}

VEC_INLINE vec vec_fma_where(vec a, vec x, vec sum, unsigned mask) {
    return X86(mask3_fmadd)(a, x, sum, (__mmask8)mask);
}

VEC_INLINE vec vec_fma_stored(vec a, vec x, vec sum) {
#if IS_DOUBLE
    return X86(mask3_fmadd)(a, x, sum, _mm512_test_epi64_mask((__m512i)a, (__m512i)a));
#else
    return X86(mask3_fmadd)(a, x, sum, _mm256_test_epi32_mask((__m256i)a, (__m256i)a));
#endif
}
#else
/* For each of a vector's eight words, a byte with the bit of its lane. */
#define LANE_BITS                                                                                  \
    (LANES == 8 ? 0x8040201008040201U : LANES == 4 ? 0x0808040402020101U : 0x0202020201010101U)

VEC_INLINE __m256i TYPED(words_of)(unsigned mask) {
    const __m256i bits = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)LANE_BITS));
    return _mm256_cmpeq_epi32(_mm256_set1_epi32((int)mask) & bits, bits);
}

VEC_INLINE vec vec_keep(vec v, unsigned mask) { return (vec)((__m256i)v & TYPED(words_of)(mask)); }

VEC_INLINE vec vec_load_where(const value *from, unsigned mask) {
    return (vec)_mm256_maskload_ps((const void *)from, TYPED(words_of)(mask));
}

VEC_INLINE void vec_store_where(value *to, vec v, unsigned mask) {
    _mm256_maskstore_ps((void *)to, TYPED(words_of)(mask), (__m256)v);
}

/* A word comes from the place that counts the chosen words before it. */
VEC_INLINE vec vec_values_expand(const stored *from, unsigned mask) {
    const uint64_t ones = 0x0101010101010101U;
    const uint64_t chosen = ((((mask & 0xff) * ones & LANE_BITS) + 0x7f * ones) >> 7) & ones;
    const uint64_t before = chosen * (ones << 8);
    const __m256i places = _mm256_cvtepu8_epi32(_mm_cvtsi64_si128((long long)before));
    return vec_keep((vec)_mm256_permutevar8x32_ps((__m256)vec_values(from), places), mask);
}

VEC_INLINE vec vec_fma_where(vec a, vec x, vec sum, unsigned mask) {
    return vec_fma(a, vec_keep(x, mask), sum);
}

VEC_INLINE vec vec_fma_stored(vec a, vec x, vec sum) {
#if VALUE_BYTES == 4
    const vec fill = (vec)_mm256_cmpeq_epi32((__m256i)a, _mm256_setzero_si256());
#elif VALUE_BYTES == 8
    const vec fill = (vec)_mm256_cmpeq_epi64((__m256i)a, _mm256_setzero_si256());
#else
    const vec fill =
        (vec)_mm256_cmpeq_epi64((__m256i)X86(or)(a, EXCHANGED(a)), _mm256_setzero_si256());
#endif
    return vec_fma(a, X86(andnot)(fill, x), sum);
}
#undef LANE_BITS
#endif

/* Picking. A lane of 16 bytes has no gather instruction. */

/* A gather merges into its register, so it would wait for the last one there. The compiler clears
 * that register only if it cannot see that the mask is full. */
#if ISA == 512
VEC_INLINE __mmask8 TYPED(all_lanes)(void) {
    __mmask8 mask = 0xff;
    __asm__("" : "+k"(mask));
    return mask;
}
#else
VEC_INLINE __m256i TYPED(all_lanes)(void) {
    __m256i mask = _mm256_set1_epi32(-1);
    __asm__("" : "+x"(mask));
    return mask;
}
#endif

#if VALUE_BYTES == 16
#define LOADED(x, at) _mm256_loadu2_m128d((const void *)&(x)[(at)[1]], (const void *)&(x)[(at)[0]])
#define GATHERED(x, at, places) LOADED(x, at)
#elif LANES == 4
VEC_INLINE double TYPED(bits_of)(const value *from) {
    double bits;
    memcpy(&bits, from, sizeof bits);
    return bits;
}
#define LOADED(x, at)                                                                              \
    (vec)(__m256d) {                                                                               \
        TYPED(bits_of)(&(x)[(at)[0]]), TYPED(bits_of)(&(x)[(at)[1]]),                              \
            TYPED(bits_of)(&(x)[(at)[2]]), TYPED(bits_of)(&(x)[(at)[3]])                           \
    }
#define GATHERED(x, at, places)                                                                    \
    (vec) _mm256_mask_i32gather_pd(_mm256_setzero_pd(), (const double *)(x), places,               \
                                   (__m256d)TYPED(all_lanes)(), 8)
#else
#define LOADED(x, at)                                                                              \
    (vec) {                                                                                        \
        (x)[(at)[0]], (x)[(at)[1]], (x)[(at)[2]], (x)[(at)[3]], (x)[(at)[4]], (x)[(at)[5]],        \
            (x)[(at)[6]], (x)[(at)[7]]                                                             \
    }
#if IS_DOUBLE
#define GATHERED(x, at, places)                                                                    \
    _mm512_mask_i32gather_pd(vec_splat(0), TYPED(all_lanes)(), places, x, 8)
#elif ISA == 512
#define GATHERED(x, at, places)                                                                    \
    _mm256_mmask_i32gather_ps(vec_splat(0), TYPED(all_lanes)(), places, x, 4)
#else
#define GATHERED(x, at, places)                                                                    \
    _mm256_mask_i32gather_ps(vec_splat(0), x, places, (vec)TYPED(all_lanes)(), 4)
#endif
#endif

#if LANES == 8
#define PLACES(at) _mm256_loadu_si256((const void *)(at))
#define PLACES16(at) _mm256_cvtepu16_epi32(_mm_loadu_si128((const void *)(at)))
#else
#define PLACES(at) _mm_loadu_si128((const void *)(at))
#define PLACES16(at) _mm_cvtepu16_epi32(_mm_loadl_epi64((const void *)(at)))
#endif

VEC_INLINE vec vec_pick(const value *x, const int32_t *at, bool gather) {
    if (gather && LANES > 2) {
        return GATHERED(x, at, PLACES(at));
    }
    uint64_t places[LANES]; /* two to a load, since loads are what runs out */
    VEC_UNROLL
    for (int lane = 0; lane < LANES; lane += 2) {
        uint64_t pair;
        memcpy(&pair, at + lane, sizeof pair);
        places[lane] = pair & UINT32_MAX;
        places[lane + 1] = pair >> 32;
    }
    return LOADED(x, places);
}

VEC_INLINE vec vec_pick16(const value *x, const uint16_t *at, bool gather) {
    if (gather && LANES > 2) {
        return GATHERED(x, at, PLACES16(at));
    }
    uint32_t places[LANES];
    VEC_UNROLL
    for (int lane = 0; lane < LANES; lane += 2) {
        uint32_t pair;
        memcpy(&pair, at + lane, sizeof pair);
        places[lane] = pair & UINT16_MAX;
        places[lane + 1] = pair >> 16;
    }
    return LOADED(x, places);
}

VEC_INLINE vec vec_pick8(const value *x, const uint8_t *at) {
    uint32_t places[LANES];
    VEC_UNROLL
    for (int lane = 0; lane < LANES; lane += 2) {
        uint16_t pair;
        memcpy(&pair, at + lane, sizeof pair);
        places[lane] = pair & UINT8_MAX;
        places[lane + 1] = pair >> 8;
    }
    return LOADED(x, places);
}

#if HAS_PICK_RUNS
/* A load for each lane's run, and a transpose. */
VEC_INLINE void vec_pick_runs(const value *x, const int64_t *at, int count, vec *picked) {
    vec runs[4];
#if ISA == 512
    const __mmask8 mask = (__mmask8)((1U << count) - 1);
    VEC_UNROLL
    for (int i = 0; i < 4; i++) {
        const int lane = i + (i & 2);
        runs[i] =
            _mm512_insertf64x4(_mm512_castpd256_pd512(_mm256_maskz_loadu_pd(mask, x + at[lane])),
                               _mm256_maskz_loadu_pd(mask, x + at[lane + 2]), 1);
    }
#define HALVES(a, b, upper) _mm512_shuffle_f64x2(a, b, (upper) ? 0xdd : 0x88)
#else
    VEC_UNROLL
    for (int lane = 0; lane < LANES; lane++) {
        runs[lane] = vec_load_where(x + at[lane], (1U << count) - 1);
    }
#define HALVES(a, b, upper) _mm256_permute2f128_pd(a, b, (upper) ? 0x31 : 0x20)
#endif
    const vec even[] = {X86(unpacklo)(runs[0], runs[1]), X86(unpacklo)(runs[2], runs[3])};
    const vec odd[] = {X86(unpackhi)(runs[0], runs[1]), X86(unpackhi)(runs[2], runs[3])};
    picked[0] = HALVES(even[0], even[1], 0);
    picked[1] = HALVES(odd[0], odd[1], 0);
    picked[2] = HALVES(even[0], even[1], 1);
    picked[3] = HALVES(odd[0], odd[1], 1);
#undef HALVES
}
#endif

#if ISA == 512
/* x[offsets[i]] in the mask's lanes, where the offsets are bytes below 16. Reads x[0] to x[15]. */
VEC_INLINE vec TYPED(pick_near)(const value *x, const void *offsets, unsigned mask) {
#if IS_DOUBLE
    const __m512i places = _mm512_cvtepu8_epi64(_mm_loadl_epi64(offsets));
#else
    const __m256i places = _mm256_cvtepu8_epi32(_mm_loadl_epi64(offsets));
#endif
    return X86(maskz_permutex2var)((__mmask8)mask, vec_load(x), places, vec_load(x + LANES));
}
#endif

/* Padding looks at x[0], and is then cleared. */
VEC_INLINE vec vec_pick_padded(const value *x, const int32_t *at, bool gather) {
    int32_t safe[LANES];
#if LANES == 8
    const unsigned padding = (unsigned)_mm256_movemask_ps((__m256)PLACES(at));
    _mm256_storeu_si256((void *)safe, _mm256_max_epi32(PLACES(at), _mm256_setzero_si256()));
#elif LANES == 4
    const unsigned padding = (unsigned)_mm_movemask_ps((__m128)PLACES(at));
    _mm_storeu_si128((void *)safe, _mm_max_epi32(PLACES(at), _mm_setzero_si128()));
#else
    const unsigned padding = (at[0] < 0) + 2U * (at[1] < 0);
    safe[0] = (int32_t)spt_max(at[0], 0);
    safe[1] = (int32_t)spt_max(at[1], 0);
#endif
    return padding == 0 ? vec_pick(x, at, gather) : vec_keep(vec_pick(x, safe, gather), ~padding);
}

#undef IS_DOUBLE
#undef X86
#undef EXCHANGED
#undef LOADED
#undef GATHERED
#undef PLACES
#undef PLACES16
