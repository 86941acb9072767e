/* The numeric phase. Every method adds an entry's terms in the order of A's row. */

typedef __typeof__(__real__(value) 0) TYPED(part);

/* *sum += a *b. Compilers would take a complex one's parts one by one. */
static inline void TYPED(add_term)(value *sum, value a, const value *b) {
#if IS_COMPLEX
    typedef TYPED(part) pair
        __attribute__((vector_size(VALUE_BYTES), aligned(VALUE_BYTES / 2), may_alias));
    const pair x = *(const pair *)b;
    *(pair *)sum =
        *(pair *)sum + __real__ a * x + (pair){-__imag__ a, __imag__ a} * (pair){x[1], x[0]};
#else
    *sum += a * *b;
#endif
}

/* Where a row of A has one entry, C's is a multiple of B's. */
static inline void TYPED(scale_row)(const row_work *w, int32_t row) {
    const int32_t e = w->m.a.row_ptr[row];
    const value factor = ((const value *)w->m.a.values)[e];
    const value *b = (const value *)w->m.b.values + w->m.b.row_ptr[w->m.a.col_idx[e]];
    value *c = w->m.c.values;
    for (int64_t at = w->m.c.row_ptr[row], end = w->m.c.row_ptr[row + 1]; at < end; at++) {
        c[at] = factor * *b++;
    }
}

static inline void TYPED(sum_densely)(const row_work *w, int32_t row, int64_t first_col) {
    const int32_t *b_columns = w->m.b.col_idx;
    const int32_t *c_columns = w->m.c.col_idx;
    const value *b = w->m.b.values;
    value *c = w->m.c.values;
    value *sums = w->sums;
    for (int64_t e = w->m.a.row_ptr[row], a_end = w->m.a.row_ptr[row + 1]; e < a_end; e++) {
        const int32_t *ends = w->m.b.row_ptr + w->m.a.col_idx[e];
        const value factor = ((const value *)w->m.a.values)[e];
        prefetch_b(w, e, sizeof *b);
        int64_t f = ends[0];
        const int64_t end = ends[1];
        for (; f + 1 < end; f += 2) {
            TYPED(add_term)(&sums[b_columns[f] - first_col], factor, &b[f]);
            TYPED(add_term)(&sums[b_columns[f + 1] - first_col], factor, &b[f + 1]);
        }
        if (f < end) {
            TYPED(add_term)(&sums[b_columns[f] - first_col], factor, &b[f]);
        }
    }
    for (int64_t at = w->m.c.row_ptr[row], end = w->m.c.row_ptr[row + 1]; at < end; at++) {
        c[at] = sums[c_columns[at] - first_col];
        sums[c_columns[at] - first_col] = 0;
    }
}

static inline void TYPED(sum_by_rank)(const row_work *w, int32_t row) {
    const int32_t length = w->m.c.row_ptr[row + 1] - w->m.c.row_ptr[row];
    const int32_t *b_columns = w->m.b.col_idx;
    const value *b = w->m.b.values;
    value *c = (value *)w->m.c.values + w->m.c.row_ptr[row];
    spt_rank_row(w->ranks, w->m.c.col_idx + w->m.c.row_ptr[row], length);
    memset(c, 0, (size_t)length * sizeof *c);
    for (int64_t e = w->m.a.row_ptr[row], a_end = w->m.a.row_ptr[row + 1]; e < a_end; e++) {
        const int32_t *ends = w->m.b.row_ptr + w->m.a.col_idx[e];
        const value factor = ((const value *)w->m.a.values)[e];
        prefetch_b(w, e, sizeof *b);
        for (int64_t f = ends[0], end = ends[1]; f < end; f++) {
            TYPED(add_term)(&c[spt_rank_of(w->ranks, b_columns[f])], factor, &b[f]);
        }
    }
}

/* A block's column has a lane for each of its rows, and real parts apart from imaginary ones. */
#define lanes TYPED(lanes)
#define block_column TYPED(block_column)
typedef TYPED(part) lanes
    __attribute__((vector_size(BLOCK_HEIGHT * sizeof(TYPED(part))), may_alias));
typedef struct __attribute__((may_alias)) block_column {
    lanes parts[1 + IS_COMPLEX];
} block_column;

/* Adds `depth` twins of B, from row k on. a[lane] has their factors in one row of A. */
__attribute__((always_inline)) static inline void TYPED(add_twins)(const row_work *w,
                                                                   const value *const *a, int64_t e,
                                                                   int32_t k, int64_t first_col,
                                                                   int depth) {
    const int64_t length = w->m.b.row_ptr[k + 1] - w->m.b.row_ptr[k];
    const int32_t *columns = w->m.b.col_idx + w->m.b.row_ptr[k];
    const value *b = (const value *)w->m.b.values + w->m.b.row_ptr[k];
    block_column *sums = w->sums;
    block_column factors[BLOCK_DEPTH];
    VEC_UNROLL for (int t = 0; t < depth; t++) {
        factors[t].parts[0] = (lanes){__real__ a[0][e + t], __real__ a[1][e + t],
                                      __real__ a[2][e + t], __real__ a[3][e + t]};
#if IS_COMPLEX
        factors[t].parts[1] = (lanes){__imag__ a[0][e + t], __imag__ a[1][e + t],
                                      __imag__ a[2][e + t], __imag__ a[3][e + t]};
#endif
    }
    for (int64_t f = 0; f < length; f++) {
        lanes *sum = sums[columns[f] - first_col].parts;
        lanes re = sum[0];
#if IS_COMPLEX
        lanes im = sum[1];
#endif
        VEC_UNROLL for (int t = 0; t < depth; t++) {
            const value x = b[t * length + f];
            re += factors[t].parts[0] * __real__ x;
#if IS_COMPLEX
            re -= factors[t].parts[1] * __imag__ x;
            im += factors[t].parts[0] * __imag__ x;
            im += factors[t].parts[1] * __real__ x;
#endif
        }
        sum[0] = re;
#if IS_COMPLEX
        sum[1] = im;
#endif
    }
}

/* Spare lanes repeat the last row, and so write its values once more. */
static void TYPED(sum_block)(const row_work *w, int32_t row, int height, int64_t first_col) {
    const int32_t *a_columns = w->m.a.col_idx + w->m.a.row_ptr[row];
    const int32_t *c_columns = w->m.c.col_idx + w->m.c.row_ptr[row];
    const int64_t a_length = w->m.a.row_ptr[row + 1] - w->m.a.row_ptr[row];
    const int64_t c_length = w->m.c.row_ptr[row + 1] - w->m.c.row_ptr[row];
    const value *a[BLOCK_HEIGHT];
    value *c[BLOCK_HEIGHT];
    VEC_UNROLL for (int lane = 0; lane < BLOCK_HEIGHT; lane++) {
        const int64_t own = row + spt_min(lane, height - 1);
        a[lane] = (const value *)w->m.a.values + w->m.a.row_ptr[own];
        c[lane] = (value *)w->m.c.values + w->m.c.row_ptr[own];
    }
    for (int64_t e = 0; e < a_length;) {
        const int32_t k = a_columns[e];
        const uint8_t *likeness = w->plan->b_likeness + k;
        if (likeness[1] != SPT_TWIN || e + 1 == a_length || a_columns[e + 1] != k + 1) {
            TYPED(add_twins)(w, a, e, k, first_col, 1);
            e += 1;
        } else if (likeness[2] != SPT_TWIN || e + 2 == a_length || a_columns[e + 2] != k + 2) {
            TYPED(add_twins)(w, a, e, k, first_col, 2);
            e += 2;
        } else {
            TYPED(add_twins)(w, a, e, k, first_col, BLOCK_DEPTH);
            e += BLOCK_DEPTH;
        }
    }
    block_column *sums = w->sums;
    for (int64_t at = 0; at < c_length; at++) {
        block_column *column = &sums[c_columns[at] - first_col];
        const block_column sum = *column;
        *column = (block_column){0};
        VEC_UNROLL for (int lane = 0; lane < BLOCK_HEIGHT; lane++) {
#if IS_COMPLEX
            c[lane][at] = __builtin_complex(sum.parts[0][lane], sum.parts[1][lane]);
#else
            c[lane][at] = sum.parts[0][lane];
#endif
        }
    }
}

#undef lanes
#undef block_column

static inline void TYPED(follow_list)(const row_work *w, const spt_chunk *chunk) {
    const value *a = (const value *)w->m.a.values + w->m.a.row_ptr[chunk->row];
    const value *b = w->m.b.values;
    value *c = (value *)w->m.c.values + w->m.c.row_ptr[chunk->row];
    const spt_term *term = w->plan->lists + chunk->start;
    memset(c, 0, (size_t)chunk->entries * sizeof *c);
    for (const spt_term *end = term + chunk->terms; term < end; term++) {
        TYPED(add_term)(&c[term->c], a[term->a], &b[term->b]);
    }
}

static inline void TYPED(multiply_rows)(const row_work *w, const adaptive_state *s, int32_t row,
                                        int32_t end) {
    for (int height = 1; row < end; row += height, height = 1) {
        const int32_t *ends = w->m.c.row_ptr + row;
        if (ends[0] == ends[1]) {
            continue;
        }
        const int32_t first_col = w->m.c.col_idx[ends[0]];
        if (w->m.a.row_ptr[row + 1] - w->m.a.row_ptr[row] == 1 && w->plan->is_b_sorted) {
            TYPED(scale_row)(w, row);
        } else if (w->m.c.col_idx[ends[1] - 1] - first_col >= s->width) {
            TYPED(sum_by_rank)(w, row);
        } else if (s->has_blocks && w->plan->a_likeness[row + 1] == SPT_TWIN && row + 1 < end) {
            height = block_height(w->plan->a_likeness, row, end);
            TYPED(sum_block)(w, row, height, first_col);
        } else {
            TYPED(sum_densely)(w, row, first_col);
        }
    }
}

static void TYPED(multiply_chunks)(const void *argument, int part, int parts) {
    const adaptive_job *job = argument;
    const row_work w = work_of(job, part);
    spt_chunk_walk walk = job->walk;
    (void)parts;
    for (spt_chunk *chunk = spt_next_chunk(&walk); chunk != NULL; chunk = spt_next_chunk(&walk)) {
        if (w.plan->lists != NULL && chunk->start >= 0) {
            TYPED(follow_list)(&w, chunk);
        } else {
            TYPED(multiply_rows)(&w, job->state, chunk->row, chunk[1].row);
        }
    }
}

static inline void TYPED(list_chunk)(const row_work *w, const spt_chunk *chunk) {
    const spt_spgemm_step m = w->m;
    spt_term *term = w->plan->lists + chunk->start;
    for (int32_t row = chunk->row; row < chunk[1].row; row++) {
        const int32_t before = m.c.row_ptr[row] - m.c.row_ptr[chunk->row];
        spt_rank_row(w->ranks, m.c.col_idx + m.c.row_ptr[row],
                     m.c.row_ptr[row + 1] - m.c.row_ptr[row]);
        for (int32_t e = m.a.row_ptr[row], a_end = m.a.row_ptr[row + 1]; e < a_end; e++) {
            const int32_t *ends = m.b.row_ptr + m.a.col_idx[e];
            const uint16_t a = (uint16_t)(e - m.a.row_ptr[chunk->row]);
            for (int32_t f = ends[0], end = ends[1]; f < end; f++) {
                *term++ =
                    (spt_term){a, (uint16_t)(before + spt_rank_of(w->ranks, m.b.col_idx[f])), f};
            }
        }
    }
}

static void TYPED(list_chunks)(const void *argument, int part, int parts) {
    const adaptive_job *job = argument;
    const row_work w = work_of(job, part);
    spt_chunk_walk walk = job->walk;
    (void)parts;
    for (spt_chunk *chunk = spt_next_chunk(&walk); chunk != NULL; chunk = spt_next_chunk(&walk)) {
        if (chunk->start >= 0) {
            TYPED(list_chunk)(&w, chunk);
        }
    }
}
