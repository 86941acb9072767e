/* A tile's sums stay in registers. Only AVX-512 has enough of those for the larger one. */
enum { TYPED(depth) = ISA == 512 ? 4 : 2 };

/* sums += U'V for a tile of columns from (i, j) on, and the rows from `first` to `last`. Past a
 * matrix's end, the tile repeats its last column. */
static inline void TYPED(gram_tile)(const job *p, int i, int j, int64_t first, int64_t last,
                                    double complex *sums) {
    enum { DEPTH = TYPED(depth) };
    const value *u[TILE];
    const value *v[DEPTH];
    vec tile[TILE * DEPTH];
    UNROLLED
    for (int at = 0; at < TILE * DEPTH; at++) {
        u[at % TILE] = column_of(p, p->u, spt_min(i + at % TILE, p->u.count - 1));
        v[at / TILE] = column_of(p, p->v, spt_min(j + at / TILE, p->v.count - 1));
        tile[at] = vec_splat(0);
    }
    for (int64_t row = first; row < last; row += LANES) {
        UNROLLED
        for (int at = 0; ISA != 0 && at < TILE; at++) {
            __builtin_prefetch(u[at] + row + (int64_t)GRAM_STEPS * LANES, 0, 2);
        }
        UNROLLED
        for (int at = 0; at < TILE * DEPTH; at++) {
            tile[at] = vec_fma(vec_conj(vec_load(v[at / TILE] + row)), vec_load(u[at % TILE] + row),
                               tile[at]);
        }
    }
    value totals[TILE * DEPTH];
    UNROLLED
    for (int at = 0; at < TILE * DEPTH; at++) {
        totals[at] = vec_sum(tile[at]);
    }
    for (int b = 0; b < DEPTH && j + b < p->v.count; b++) {
        for (int a = 0; a < TILE && i + a < p->u.count; a++) {
            sums[(j + b) * p->u.count + i + a] += conj(totals[b * TILE + a]);
        }
    }
}

static void TYPED(gram)(const job *p, int64_t first, int64_t last, void *room) {
    memset(room, 0, sizeof(double complex) * (size_t)(p->u.count * p->v.count));
    for (int64_t row = first; row < last; row += (int64_t)GRAM_STEPS * LANES) {
        const int64_t end = spt_min(row + (int64_t)GRAM_STEPS * LANES, last);
        for (int j = 0; j < p->v.count; j += TYPED(depth)) {
            for (int i = 0; i < p->u.count; i += TILE) {
                TYPED(gram_tile)(p, i, j, row, end, room);
            }
        }
    }
}

/* Gives a few rows of U times TILE columns of C, column by column. */
static inline void TYPED(combine_tile)(const job *p, int64_t row, const value *c, vec *results) {
    enum { DEPTH = TYPED(depth) };
    const bool is_first = ISA != 0 && c == p->tall.coefficients;
    vec tile[TILE * DEPTH];
    UNROLLED
    for (int at = 0; at < TILE * DEPTH; at++) {
        tile[at] = vec_splat(0);
    }
    for (int64_t i = 0; i < p->u.count; i++) {
        const value *u = (const value *)column_of(p, p->u, i) + row;
        UNROLLED
        for (int at = 0; at < DEPTH * LANES * VALUE_BYTES; at += SPT_LINE_BYTES) {
            if (is_first) {
                __builtin_prefetch((const char *)u + AHEAD_BYTES + at, 0, 2);
            }
        }
        UNROLLED
        for (int64_t at = 0; at < (int64_t)TILE * DEPTH; at++) {
            tile[at] = vec_fma(vec_load(u + at % DEPTH * LANES),
                               vec_splat(c[i * TILE + at / DEPTH]), tile[at]);
        }
    }
    UNROLLED
    for (int at = 0; at < TILE * DEPTH; at++) {
        results[at] = tile[at];
    }
}

/* The results wait in `room` until their rows of U have been read. */
static void TYPED(combine)(const job *p, int64_t first, int64_t last, void *room) {
    const value *c = p->tall.coefficients;
    vec *results = room;
    for (int64_t row = first; row < last; row += (int64_t)TYPED(depth) * LANES) {
        for (int64_t j = 0; j < p->v.count; j += TILE) {
            TYPED(combine_tile)(p, row, c + j * p->u.count, results + j * TYPED(depth));
        }
        for (int64_t j = 0; j < p->v.count; j++) {
            value *v = (value *)column_of(p, p->v, j) + row;
            UNROLLED
            for (int64_t at = 0; at < TYPED(depth); at++) {
                vec_store(v + at * LANES, results[j * TYPED(depth) + at]);
            }
        }
    }
}

/* V stands for the row-major matrix. */
static void TYPED(pack)(const job *p, int64_t first, int64_t last, void *room) {
    static const value zeros[STRIP];
    const int64_t width = p->v.count;
    (void)room;
    for (int64_t row = first; row < last; row += STRIP) {
        for (int64_t j = 0; j < width; j++) {
            const value *from = j < p->u.count ? (const value *)column_of(p, p->u, j) + row : zeros;
            value *to = (value *)column_of(p, p->v, 0) + row * width + j;
            _Pragma("GCC unroll 4") for (int at = 0; at < STRIP; at++) {
                to[at * width] = from[at];
            }
        }
    }
}
