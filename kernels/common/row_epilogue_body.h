static void TYPED(add_term)(value *restrict y, int count, const spt_scalar *scalar,
                            const value *restrict vector) {
    value factor;
    __builtin_memcpy(&factor, scalar, sizeof factor);
    for (int i = 0; i < count; i++) {
        y[i] += factor * vector[i];
    }
}

static void TYPED(add_dot)(spt_number *dot, int count, const value *w, const value *y) {
    __typeof__(__real__(value) 0) re = 0;
    __typeof__(__real__(value) 0) im = 0;
#pragma omp simd reduction(+ : re, im) simdlen(16)
    for (int i = 0; i < count; i++) {
        re += __real__ w[i] * __real__ y[i];
#if IS_COMPLEX
        re += __imag__ w[i] * __imag__ y[i];
        im += __real__ w[i] * __imag__ y[i] - __imag__ w[i] * __real__ y[i];
#endif
    }
    dot->re += re;
    dot->im += im;
}

static void TYPED(apply)(const spt_row_epilogue *e, int64_t first, int count, spt_number *dot) {
    value *y = (value *)e->y + first;
    if (e->b != NULL) {
        TYPED(add_term)(y, count, &e->beta, (const value *)e->b + first);
    }
    if (e->diagonal != NULL) {
        const value *diagonal = (const value *)e->diagonal + first;
        for (int i = 0; i < count; i++) {
            y[i] *= diagonal[i];
        }
    }
    if (e->u != NULL) {
        TYPED(add_term)(y, count, &e->gamma, (const value *)e->u + first);
    }
    if (e->v != NULL) {
        TYPED(add_term)(y, count, &e->delta, (const value *)e->v + first);
    }
    if (e->w != NULL) {
        TYPED(add_dot)(dot, count, (const value *)e->w + first, y);
    }
}
