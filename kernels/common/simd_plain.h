/* simd.h with one lane. */

typedef value vec;

VEC_INLINE vec vec_splat(value v) { return v; }
VEC_INLINE vec vec_load(const value *from) { return *from; }
VEC_INLINE vec vec_values(const stored *from) { return value_at(from, 0); }
VEC_INLINE void vec_store(value *to, vec v) { *to = v; }
VEC_INLINE void vec_stream(value *to, vec v) { *to = v; }
VEC_INLINE void vec_fence(void) {}
VEC_INLINE vec vec_keep(vec v, unsigned mask) { return (mask & 1) != 0 ? v : 0; }
VEC_INLINE vec vec_values_expand(const stored *from, unsigned mask) {
    return vec_keep(vec_values(from), mask);
}
VEC_INLINE vec vec_fma(vec a, vec x, vec sum) { return sum + a * x; }
VEC_INLINE vec vec_fma_where(vec a, vec x, vec sum, unsigned mask) {
    return sum + a * vec_keep(x, mask);
}
VEC_INLINE vec vec_fma_stored(vec a, vec x, vec sum) {
    return sum + a * (TYPED(is_fill)(a) ? 0 : x);
}
VEC_INLINE value vec_sum(vec v) { return v; }

VEC_INLINE vec vec_conj(vec v) {
#if IS_COMPLEX
    __imag__ v = 0 - __imag__ v;
#endif
    return v;
}

VEC_INLINE vec vec_load_where(const value *from, unsigned mask) {
    return (mask & 1) != 0 ? *from : 0;
}

VEC_INLINE void vec_store_where(value *to, vec v, unsigned mask) {
    if ((mask & 1) != 0) {
        *to = v;
    }
}

VEC_INLINE vec vec_pick(const value *x, const int32_t *at, bool gather) {
    (void)gather;
    return x[*at];
}

VEC_INLINE vec vec_pick16(const value *x, const uint16_t *at, bool gather) {
    (void)gather;
    return x[*at];
}

VEC_INLINE vec vec_pick8(const value *x, const uint8_t *at) { return x[*at]; }

VEC_INLINE vec vec_pick_padded(const value *x, const int32_t *at, bool gather) {
    (void)gather;
    return *at >= 0 ? x[*at] : 0;
}
