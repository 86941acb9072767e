/* A `pack` is the widest vector of real numbers that the instruction set has. Unlike simd.h's
 * `vec`, whose lanes are rows, it has 16 floats under AVX-512, and takes a complex value as two
 * parts. A body includes this once for each copy. */
typedef __typeof__(__real__(value) 0) TYPED(part);
typedef TYPED(part) TYPED(pack) __attribute__((vector_size(ISA == 512 ? 64 : ISA == 2 ? 32 : 16)));
enum { TYPED(pack_parts) = sizeof(TYPED(pack)) / sizeof(TYPED(part)) };

VEC_INLINE TYPED(pack) TYPED(load_pack)(const void *from) {
    TYPED(pack) parts;
    memcpy(&parts, from, sizeof parts);
    return parts;
}

VEC_INLINE void TYPED(store_pack)(void *to, TYPED(pack) parts) { memcpy(to, &parts, sizeof parts); }

/* A `prefix` stands for the first few parts of a pack. Loading it gives zeros for the rest, and
 * neither that nor storing it touches their memory. Masks go by words of 4 bytes. */
enum { TYPED(part_words) = sizeof(TYPED(part)) / 4 };

#if ISA == 512
typedef __mmask16 TYPED(prefix);

VEC_INLINE TYPED(prefix) TYPED(prefix_of)(int parts) {
    return (__mmask16)((1U << parts * TYPED(part_words)) - 1);
}

VEC_INLINE TYPED(pack) TYPED(load_prefix)(const TYPED(part) * from, TYPED(prefix) prefix) {
    return (TYPED(pack))_mm512_maskz_loadu_ps(prefix, from);
}

VEC_INLINE void TYPED(store_prefix)(TYPED(part) * to, TYPED(prefix) prefix, TYPED(pack) parts) {
    _mm512_mask_storeu_ps(to, prefix, (__m512)parts);
}
#elif ISA == 2
typedef __m256i TYPED(prefix);

VEC_INLINE TYPED(prefix) TYPED(prefix_of)(int parts) {
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(parts * TYPED(part_words)),
                              _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

VEC_INLINE TYPED(pack) TYPED(load_prefix)(const TYPED(part) * from, TYPED(prefix) prefix) {
    return (TYPED(pack))_mm256_maskload_ps((const void *)from, prefix);
}

/* A masked store takes AMD's earlier processors tens of cycles, so it is for odd lengths only. */
VEC_INLINE void TYPED(store_prefix)(TYPED(part) * to, TYPED(prefix) prefix, TYPED(pack) parts) {
    const int words = _mm256_movemask_ps((__m256)prefix);
    if (words == 0xff) {
        TYPED(store_pack)(to, parts);
    } else if (words == 0xf) {
        _mm_storeu_ps((void *)to, _mm256_castps256_ps128((__m256)parts));
    } else {
        _mm256_maskstore_ps((void *)to, prefix, (__m256)parts);
    }
}
#else
typedef int TYPED(prefix);

VEC_INLINE TYPED(prefix) TYPED(prefix_of)(int parts) { return parts; }

VEC_INLINE TYPED(pack) TYPED(load_prefix)(const TYPED(part) * from, TYPED(prefix) prefix) {
    if (prefix == TYPED(pack_parts)) {
        return TYPED(load_pack)(from);
    }
    TYPED(pack) parts = {from[0]};
    VEC_UNROLL
    for (int at = 1; at < TYPED(pack_parts) - 1; at++) {
        parts[at] = at < prefix ? from[at] : 0;
    }
    return parts;
}

VEC_INLINE void TYPED(store_prefix)(TYPED(part) * to, TYPED(prefix) prefix, TYPED(pack) parts) {
    VEC_UNROLL
    for (int at = 0; at < TYPED(pack_parts); at++) {
        if (at < prefix) {
            to[at] = parts[at];
        }
    }
}
#endif
