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

/* work -= scale (the entries of `other`), at the columns of `own`. The rest of work is spoiled. */
static inline void TYPED(subtract_scaled)(value *work, spt_stretch own, value scale,
                                          const value *values, spt_stretch other) {
    if (spt_is_searched(own, other)) {
        for (; spt_find_match(&own, &other); own.at++, other.at++) {
            work[other.keys[other.at]] -= scale * values[other.at];
        }
        return;
    }
    for (int64_t e = other.at; e < other.end; e++) {
        work[other.keys[e]] -= scale * values[e];
    }
}

/* Row i -= l[i, k] row k of U, for each k in turn, on the pattern alone. */
static inline void TYPED(eliminate)(const spt_factor_pattern *p, const value *a, value *f,
                                    int32_t row, value *work) {
    const int32_t end = p->row_ptr[row + 1];
    for (int32_t e = p->row_ptr[row]; e < end; e++) {
        work[p->col_idx[e]] = a[e];
    }
    for (int32_t e = p->row_ptr[row]; e < p->diagonal[row]; e++) {
        const int32_t k = p->col_idx[e];
        const spt_stretch upper = {p->col_idx, p->diagonal[k] + 1, p->row_ptr[k + 1]};
        f[e] = (value)spt_divide(work[k], f[p->diagonal[k]]);
        TYPED(subtract_scaled)(work, (spt_stretch){p->col_idx, e + 1, end}, f[e], f, upper);
    }
    for (int32_t e = p->diagonal[row]; e < end; e++) {
        f[e] = work[p->col_idx[e]];
    }
}

/* cholesky_rest, where `work` has the row's entries before e, and zeros elsewhere. */
static inline value TYPED(rest_by_work)(const spt_factor_pattern *p, const value *f, int32_t row,
                                        int32_t e, value a, const value *work) {
    const int32_t col = p->col_idx[e];
    const spt_stretch other = {p->col_idx, p->row_ptr[col], p->diagonal[col]};
    if (spt_is_searched((spt_stretch){p->col_idx, p->row_ptr[row], e}, other)) {
        return TYPED(cholesky_rest)(p, f, row, e, a);
    }
    for (int64_t at = other.at; at < other.end; at++) {
        a -= work[p->col_idx[at]] * TYPED(conjugate)(f[at]);
    }
    return a;
}

static inline void TYPED(cholesky_row)(const spt_factor_pattern *p, const value *a, value *f,
                                       int32_t row, value *work) {
    const int32_t first = p->row_ptr[row];
    const int32_t diagonal = p->diagonal[row];
    value square = a[diagonal];
    for (int32_t e = first; e < diagonal; e++) {
        const int32_t col = p->col_idx[e];
        const value rest = e > first ? TYPED(rest_by_work)(p, f, row, e, a[e], work) : a[e];
        const value l = rest / __real__ f[p->diagonal[col]];
        f[e] = work[col] = l;
        square -= l * TYPED(conjugate)(l);
    }
    f[diagonal] = TYPED(root)(square);
    for (int32_t e = first; e < diagonal; e++) {
        work[p->col_idx[e]] = 0;
    }
    for (int32_t e = diagonal + 1; e < p->row_ptr[row + 1]; e++) {
        f[e] = a[e];
    }
}

static void TYPED(factor_rows)(const void *argument, int32_t first, int32_t end, int thread) {
    const factor_job *job = argument;
    const factor_state *s = job->instance->state;
    const spt_factor_pattern p = s->pattern;
    const value *a = job->operands.values;
    value *f = job->operands.factors;
    value *work = (value *)s->work + (int64_t)thread * s->schedule.rows;
    const bool is_lu = job->instance->variant.kernel->op == SPT_ILU0;
    for (int32_t place = first; place < end; place++) {
        const int32_t row = spt_row_at(&s->schedule, place);
        if (is_lu) {
            TYPED(eliminate)(&p, a, f, row, work);
        } else {
            TYPED(cholesky_row)(&p, a, f, row, work);
        }
        if (!TYPED(is_pivot)(f[p.diagonal[row]])) {
            spt_atomic_min(job->operands.broken_row, row);
        }
    }
}
