#define real __typeof__(__real__(value) 0)
#define IS_PAIR (sizeof(value) > sizeof(real))
#define EACH(i) _Pragma("omp simd") for (int i = 0; i < n; i++) // NOLINT(*-macro-parentheses)

static const value *TYPED(input)(const chunk *c, int at) {
    const spt_vector_call *call = c->call;
    if (call->inputs[at] == NULL || (c->zeros & spt_vector_form_of(call->op)->gates[at]) != 0) {
        return (const value *)zero_chunk;
    }
    return (const value *)call->inputs[at] + c->vector * spt_vector_pitch(call, at) + c->first;
}

static value *TYPED(output)(const chunk *c, int at) {
    value *start = c->call->outputs[at];
    return start != NULL ? start + c->vector * c->call->shape.pitch + c->first : NULL;
}

static value TYPED(scalar)(const chunk *c, int at) { return *(const value *)c->call->scalars[at]; }

static double TYPED(modulus)(value x) {
    return IS_PAIR ? modulus(__real__ x, __imag__ x) : fabs((double)__real__ x);
}

/* `sign` is that of the imaginary part of x. */
static void TYPED(add_dot)(total *sum, int n, const value *x, const value *y, real sign) {
    real re = 0;
    real im = 0;
#pragma omp simd reduction(+ : re, im) simdlen(16)
    for (int i = 0; i < n; i++) {
        re += __real__ x[i] * __real__ y[i];
        if (IS_PAIR) {
            re -= sign * __imag__ x[i] * __imag__ y[i];
            im += __real__ x[i] * __imag__ y[i] + sign * __imag__ x[i] * __real__ y[i];
        }
    }
    sum->parts[0] += re;
    sum->parts[1] += im;
}

/* A plain sum serves nearly every chunk. */
static void TYPED(add_squares)(total *sum, int count, const value *x) {
    const real *parts = (const real *)x;
    const int n = IS_PAIR ? 2 * count : count;
    double plain = 0;
#pragma omp simd reduction(+ : plain) simdlen(16)
    for (int i = 0; i < n; i++) {
        plain += (double)parts[i] * parts[i];
    }
    if (plain > 0x1p-900 && plain < 0x1p960) {
        sum->parts[SPT_NORM_MIDDLE] += plain;
        return;
    }
    for (int i = 0; i < n; i++) {
        add_square(sum, parts[i]);
    }
}

static void TYPED(reduce)(const chunk *c, total *sum) {
    const spt_vector_op op = c->call->op;
    const value *x = TYPED(input)(c, 0);
    const int n = c->count;
    double moduli = 0;
    double most = 0;
    if (op == SPT_VECTOR_NRM2) {
        TYPED(add_squares)(sum, n, x);
    } else if (op == SPT_VECTOR_ASUM || op == SPT_VECTOR_AMAX) {
#pragma omp simd reduction(+ : moduli) reduction(max : most) simdlen(8)
        for (int i = 0; i < n; i++) {
            const double size = TYPED(modulus)(x[i]);
            moduli += size;
            most = size > most ? size : most;
        }
        sum->parts[0] = op == SPT_VECTOR_ASUM || isnan(moduli) ? sum->parts[0] + moduli
                                                               : larger(sum->parts[0], most);
    } else {
        TYPED(add_dot)(sum, n, x, TYPED(input)(c, 1), op == SPT_VECTOR_DOT ? 1 : -1);
    }
}

/* The operations with two outputs. */
static void TYPED(update_two)(const chunk *c) {
    const value *x = TYPED(input)(c, 0);
    const value *y = TYPED(input)(c, 1);
    const value *z = TYPED(input)(c, 2);
    const value alpha = TYPED(scalar)(c, 0);
    const value beta = TYPED(scalar)(c, 1);
    const value gamma = TYPED(scalar)(c, 2);
    const value delta = TYPED(scalar)(c, 3);
    value *first = TYPED(output)(c, 0);
    value *second = TYPED(output)(c, 1);
    const int n = c->count;
    const value *zeros = (const value *)zero_chunk;
    if (c->call->op == SPT_VECTOR_ABGDXYZ) {
        const value *new_y = gamma != 0 ? first : zeros;
        EACH(i) { first[i] = alpha * x[i] + beta * y[i]; }
        EACH(i) { second[i] = gamma * new_y[i] + delta * z[i]; }
    } else {
        const value *for_y = alpha != 0 ? x : zeros;
        const value *for_x = beta != 0 ? x : zeros;
        EACH(i) { /* z may be y */
            const value new_x = z[i] + beta * for_x[i];
            first[i] = alpha * for_y[i] + y[i];
            second[i] = new_x;
        }
    }
}

/* z = alpha x y, which may be y, and the sum gains y'z. */
static void TYPED(scale_and_dot)(total *sum, int n, value alpha, const value *x, const value *y,
                                 value *z) {
    real re = 0;
    real im = 0;
#pragma omp simd reduction(+ : re, im) simdlen(16)
    for (int i = 0; i < n; i++) {
        const value old = y[i];
        const value scaled = alpha * (x[i] * old);
        z[i] = scaled;
        re += __real__ old * __real__ scaled;
        if (IS_PAIR) {
            re += __imag__ old * __imag__ scaled;
            im += __real__ old * __imag__ scaled - __imag__ old * __real__ scaled;
        }
    }
    sum->parts[0] += re;
    sum->parts[1] += im;
}

static void TYPED(update)(const chunk *c, total *sum) {
    const value *x = TYPED(input)(c, 0);
    const value *y = TYPED(input)(c, 1);
    const value *z = TYPED(input)(c, 2);
    const value alpha = TYPED(scalar)(c, 0);
    const value beta = TYPED(scalar)(c, 1);
    const value gamma = TYPED(scalar)(c, 2);
    value *out = TYPED(output)(c, 0);
    const int n = c->count;
    // NOLINTBEGIN(bugprone-branch-clone): it cannot see into OpenMP's loops
    switch (c->call->op) {
    case SPT_VECTOR_FILL:
        EACH(i) { out[i] = alpha; }
        break;
    case SPT_VECTOR_SCAL:
        EACH(i) { out[i] = alpha * x[i]; }
        break;
    case SPT_VECTOR_ABS:
        EACH(i) { out[i] = alpha * (real)TYPED(modulus)(x[i]); }
        break;
    case SPT_VECTOR_AXY:
        EACH(i) { out[i] = alpha * (x[i] * y[i]); }
        break;
    case SPT_VECTOR_AXYPBZ:
        EACH(i) { out[i] = alpha * (x[i] * y[i]) + beta * z[i]; }
        break;
    case SPT_VECTOR_AXPBYPCZ:
        EACH(i) { out[i] = alpha * x[i] + beta * y[i] + gamma * z[i]; }
        break;
    case SPT_VECTOR_AXY_DOTC:
        TYPED(scale_and_dot)(sum, n, alpha, x, y, out);
        break;
    default:
        EACH(i) { out[i] = alpha * x[i] + beta * y[i]; }
        if (c->call->op == SPT_VECTOR_AXPBY_NRM2) {
            TYPED(add_squares)(sum, n, out);
        }
    }
    // NOLINTEND(bugprone-branch-clone)
}

static void TYPED(combine)(const chunk *c) {
    const value alpha = TYPED(scalar)(c, 0);
    const value beta = TYPED(scalar)(c, 1);
    const value *weights = c->call->inputs[1];
    value *y = TYPED(output)(c, 0);
    const value *old = beta != 0 ? y : (const value *)zero_chunk;
    const int n = c->count;
    value sum[CHUNK] = {0};
    for (chunk term = *c; alpha != 0 && term.vector < c->call->shape.count; term.vector++) {
        const value weight = weights[term.vector];
        const value *x = TYPED(input)(&term, 0);
        if (weight != 0) {
            EACH(i) { sum[i] += weight * x[i]; }
        }
    }
    EACH(i) { y[i] = alpha * sum[i] + beta * old[i]; }
}

static void TYPED(move)(const chunk *c) {
    const spt_vector_call *call = c->call;
    const bool gathers = call->op == SPT_VECTOR_GATHER;
    const value beta = TYPED(scalar)(c, 0);
    const value *from = call->inputs[0];
    value *to = call->outputs[0];
    for (int64_t i = c->first; i < c->first + c->count; i++) {
        const int64_t at = (int64_t)call->index[i] - call->base;
        if (at >= 0 && gathers) {
            memcpy(&to[i], &from[at], sizeof *to); /* these may be the bits of an integer */
        } else if (at >= 0) {
            to[at] = beta == 0 ? from[i] : beta * to[at] + from[i];
        }
    }
}

static void TYPED(run_chunk)(const chunk *c, total *sum) {
    const spt_vector_call *call = c->call;
    if (call->index != NULL) {
        TYPED(move)(c);
    } else if (call->op == SPT_VECTOR_COMBINE) {
        TYPED(combine)(c);
    } else if (call->outputs[1] != NULL) {
        TYPED(update_two)(c);
    } else if (call->outputs[0] != NULL) {
        TYPED(update)(c, sum);
    } else {
        TYPED(reduce)(c, sum);
    }
}

#undef EACH
#undef IS_PAIR
#undef real
