/* What the bodies of the exact and the swept factorisations share. */

static inline value TYPED(conjugate)(value a) {
#if IS_COMPLEX
    return ~a;
#else
    return a;
#endif
}

static inline bool TYPED(is_pivot)(value a) {
    return a != 0 && isfinite(__real__ a) && isfinite(__imag__ a);
}

/* IC's diagonal; 0 if there is none. */
static inline value TYPED(root)(value square) {
    return __real__ square > 0 ? (value)sqrt((double)__real__ square) : 0;
}

/* a - sum of f[i, k] conj(f[j, k]) over k < j, for entry e at (i, j) with j <= i */
static inline value TYPED(cholesky_rest)(const spt_factor_pattern *p, const value *f, int32_t row,
                                         int32_t e, value a) {
    const int32_t col = p->col_idx[e];
    spt_stretch own = {p->col_idx, p->row_ptr[row], e};
    spt_stretch other = {p->col_idx, p->row_ptr[col], p->diagonal[col]};
    for (; spt_find_match(&own, &other); own.at++, other.at++) {
        a -= f[own.at] * TYPED(conjugate)(f[other.at]);
    }
    return a;
}
