/* The adaptive kernel's symbolic phase. */
#include <math.h>

#include "kernels/common/pattern.h"
#include "kernels/spgemm/column_set.h"

enum {
    CHUNK_WORK = 4096,    /* terms and rows: a chunk's share of C then stays in L1 */
    MAX_CHUNK_TWINS = 12, /* twins stay together in a chunk of fewer rows than this */
    MIN_LIKE_LENGTH = 4,  /* shorter rows gain nothing by being alike */
    /* With up to this many terms for each entry of A and B, the columns go to scratch memory that
     * has room for every term, and need not be counted first. */
    MAX_UNCOUNTED_TERMS = 8,
    SAMPLES = 1024
};

typedef struct symbolic {
    spt_spgemm_step *step;
    spt_row_plan *plan;
    spt_column_word *b_words; /* a row's start where its entries do */
    int32_t *b_word_ends;     /* with the sign bit set for a twin */
    int32_t *sets;            /* each thread's */
    int32_t *columns;         /* where chunks write theirs; NULL while they count */
    int32_t taken;
} symbolic;

static inline uint8_t likeness_of(const spt_matrix *m, int32_t row) {
    const int32_t length = m->row_ptr[row + 1] - m->row_ptr[row];
    const int32_t *columns = m->col_idx + m->row_ptr[row];
    const int32_t before = m->row_ptr[row] - m->row_ptr[row - (row > 0)];
    if (length < MIN_LIKE_LENGTH) {
        return SPT_UNLIKE;
    }
    const int32_t shift = columns[0] - columns[-before];
    if ((length != before) | ((uint32_t)shift > 1)) {
        return SPT_UNLIKE;
    }
    int32_t differences = 0;
    for (int32_t at = 1; at < length; at++) {
        differences |= (columns[at] - columns[at - length]) ^ shift;
    }
    return differences != 0 ? SPT_UNLIKE : (uint8_t)(SPT_TWIN + shift);
}

/* Gives whether the row strictly ascends. An unsorted one may have a word twice. */
static inline bool pack_row(const symbolic *s, const spt_matrix *b, int32_t row) {
    spt_column_word *words = s->b_words;
    spt_column_word word = {-1, 0};
    int32_t at = b->row_ptr[row] - 1;
    int32_t last = -1;
    bool ascends = true;
    for (int32_t e = b->row_ptr[row], end = b->row_ptr[row + 1]; e < end; e++) {
        const int32_t col = b->col_idx[e];
        const spt_column_word own = spt_word_of(col);
        const uint32_t same = own.place == word.place;
        word = (spt_column_word){own.place, (word.bits & -same) | own.bits};
        at += (int32_t)(1 - same);
        words[at] = word;
        ascends &= col > last;
        last = col;
    }
    const uint8_t likeness = s->plan->b_likeness[row] = likeness_of(b, row);
    s->b_word_ends[row] = (at + 1) | (likeness == SPT_TWIN ? INT32_MIN : 0);
    return ascends;
}

/* Leaves each row's terms in c's row_ptr, or INT32_MAX if there are more. The terms are summed for
 * a batch of entries at a time, so that no branch depends on a row's length. */
static bool inspect_a(const symbolic *s, int32_t row, int32_t end) {
    enum { BATCH = 1024 };
    const spt_matrix a = s->step->a;
    const int32_t *b_row_ptr = s->step->b.row_ptr;
    int32_t *terms = s->step->c.row_ptr;
    uint8_t *likeness = s->plan->a_likeness;
    bool has_twins = false;
    int64_t sums[BATCH + 1] = {0};
    int64_t before = 0;
    for (int32_t first = a.row_ptr[row]; row < end; first += BATCH, sums[0] = sums[BATCH]) {
        const int32_t count = (int32_t)spt_min(BATCH, a.row_ptr[end] - first);
        int64_t sum = sums[0];
        for (int32_t at = 0; at < count; at++) {
            const int32_t *ends = b_row_ptr + a.col_idx[first + at];
            sums[at + 1] = sum += ends[1] - ends[0];
        }
        for (; row < end && a.row_ptr[row + 1] <= first + count; row++) {
            sum = sums[a.row_ptr[row + 1] - first];
            terms[row] = (int32_t)spt_min(sum - before, INT32_MAX);
            before = sum;
            likeness[row] = likeness_of(&a, row);
            has_twins |= likeness[row] == SPT_TWIN;
        }
    }
    return has_twins;
}

static void inspect_rows(const void *argument, int part, int parts) {
    const symbolic *s = *(const symbolic *const *)argument;
    const spt_matrix a = s->step->a;
    const spt_matrix b = s->step->b;
    const int32_t end = spt_weighed_share(b.row_ptr, b.rows, part + 1, parts);
    bool is_sorted = true;
    for (int32_t row = spt_weighed_share(b.row_ptr, b.rows, part, parts); row < end; row++) {
        is_sorted &= pack_row(s, &b, row);
    }
    if (!is_sorted) {
        __atomic_store_n(&s->plan->is_b_sorted, false, __ATOMIC_RELAXED);
    }
    if (inspect_a(s, spt_weighed_share(a.row_ptr, a.rows, part, parts),
                  spt_weighed_share(a.row_ptr, a.rows, part + 1, parts))) {
        __atomic_store_n(&s->plan->has_twins, true, __ATOMIC_RELAXED);
    }
}

/* Gives each chunk a bound as its `entries`. */
static spt_status cut_chunks(spt_workspace *memory, const spt_matrix *c, spt_row_plan *plan) {
    int64_t work = c->rows;
    for (int32_t row = 0; row < c->rows; row++) {
        work += c->row_ptr[row];
    }
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, plan->chunks, spt_min(work / CHUNK_WORK, c->rows) + 2));
    plan->threads = spt_threads_for(memory->device, work / 2);
    spt_chunk chunk = {0};
    for (int32_t row = 0; row < c->rows; row++) {
        const int32_t rows = row + 1 - chunk.row;
        chunk.terms += c->row_ptr[row];
        chunk.entries += spt_min(c->row_ptr[row], c->cols);
        if (row == c->rows - 1 ||
            (chunk.terms + rows >= CHUNK_WORK &&
             (plan->a_likeness[row + 1] != SPT_TWIN || rows >= MAX_CHUNK_TWINS))) {
            plan->chunks[plan->count++] = chunk;
            chunk = (spt_chunk){.row = row + 1};
        }
    }
    plan->chunks[plan->count] = chunk;
    return SPT_OK;
}

/* Gives the sum of the chunks' entries. */
static int64_t place_chunks(const spt_row_plan *plan) {
    int64_t entries = 0;
    for (int32_t at = 0; at < plan->count; at++) {
        plan->chunks[at].start = entries;
        entries += plan->chunks[at].entries;
    }
    return entries;
}

/* A twin adds nothing to the row before it. */
static inline spt_column_set unite_rows(const symbolic *s, const spt_spgemm_step *m,
                                        spt_column_set set, int32_t row) {
    const spt_column_word *words = s->b_words;
    const int32_t *word_ends = s->b_word_ends;
    set.count = 0;
    for (int32_t e = m->a.row_ptr[row], end = m->a.row_ptr[row + 1], last = -2; e < end;
         last = m->a.col_idx[e++]) {
        const int32_t k = m->a.col_idx[e];
        if (spt_looks_ahead(m)) {
            __builtin_prefetch(words + spt_start_ahead(m, e));
        }
        const int32_t signed_end = word_ends[k];
        if ((signed_end < 0) & (k == last + 1)) {
            continue;
        }
        const spt_column_word *words_end = words + (signed_end & INT32_MAX);
        for (const spt_column_word *w = words + m->b.row_ptr[k]; w < words_end; w++) {
            spt_add_word(&set, *w);
        }
    }
    return set;
}

/* By how much a row of C is the one before it shifted, which is 0 or 1; or else -1. */
static inline int shift_of(const spt_row_plan *plan, const spt_matrix *a, int32_t row) {
    const int likeness = plan->a_likeness[row];
    for (int32_t e = a->row_ptr[row]; likeness == SPT_SHIFTED && e < a->row_ptr[row + 1]; e++) {
        if (plan->b_likeness[a->col_idx[e]] != SPT_SHIFTED) {
            return -1;
        }
    }
    return likeness - SPT_TWIN;
}

/* Gives the length. `to` may be NULL. */
static inline int32_t copy_columns(int32_t *to, const int32_t *from, int32_t length, int shift) {
    if (to == NULL) {
        return length;
    }
    int32_t at = 0;
    for (; at + 8 <= length; at += 8) {
        *(spt_eight *)(to + at) = *(const spt_eight *)(from + at) + shift;
    }
    for (; at < length; at++) {
        to[at] = from[at] + shift;
    }
    return length;
}

/* Gives the chunk's entries. If there is a place for its columns, writes those, and leaves in
 * row_ptr where each row starts within the chunk. */
static inline int64_t visit_chunk(const symbolic *s, const spt_chunk *chunk, int thread) {
    const spt_spgemm_step m = *s->step;
    spt_column_set levels[SPT_SET_LEVELS];
    (void)spt_lay_out_sets(m.c.cols, s->sets + thread * spt_lay_out_sets(m.c.cols, NULL, NULL),
                           levels);
    int64_t entries = 0;
    int32_t length = 0;
    for (int32_t row = chunk->row; row < chunk[1].row; row++, entries += length) {
        int32_t *to = s->columns != NULL ? s->columns + chunk->start + entries : NULL;
        const int shift = row > chunk->row ? shift_of(s->plan, &m.a, row) : -1;
        if (shift >= 0) {
            length = to != NULL ? copy_columns(to, to - length, length, shift) : length;
        } else if (m.a.row_ptr[row + 1] - m.a.row_ptr[row] == 1 && s->plan->is_b_sorted) {
            const int32_t *ends = m.b.row_ptr + m.a.col_idx[m.a.row_ptr[row]];
            length = copy_columns(to, m.b.col_idx + ends[0], ends[1] - ends[0], 0);
        } else if (to == NULL) {
            length = spt_count_set(unite_rows(s, &m, levels[0], row));
        } else {
            levels[0] = unite_rows(s, &m, levels[0], row);
            length = (int32_t)(spt_drain_set(levels, to, to + (chunk->entries - entries)) - to);
        }
        if (to != NULL) {
            m.c.row_ptr[row] = (int32_t)entries;
        }
    }
    return entries;
}

typedef int64_t chunk_visitor(const symbolic *s, const spt_chunk *chunk, int thread);

__attribute__((flatten)) static int64_t visit_plain(const symbolic *s, const spt_chunk *chunk,
                                                    int thread) {
    return visit_chunk(s, chunk, thread);
}

#ifdef __x86_64__
__attribute__((flatten, target("avx2,popcnt"))) static int64_t
visit_avx2(const symbolic *s, const spt_chunk *chunk, int thread) {
    return visit_chunk(s, chunk, thread);
}
#else
#define visit_avx2 visit_plain
#endif

typedef struct symbolic_job {
    symbolic *s;
    chunk_visitor *visit;
} symbolic_job;

static void visit_chunks(const void *argument, int part, int parts) {
    const symbolic_job *job = argument;
    const symbolic own = *job->s;
    spt_chunk_walk walk = {.plan = own.plan, .taken = &job->s->taken};
    (void)parts;
    for (spt_chunk *chunk = spt_next_chunk(&walk); chunk != NULL; chunk = spt_next_chunk(&walk)) {
        chunk->entries = job->visit(&own, chunk, part);
    }
}

/* Refuses a result that is surely too large, without counting all of it. A sample is a chunk, drawn
 * in proportion to its bound, and gives the share of that bound which it fills. By Bernstein's
 * inequality, the shares of a result that fits pass the threshold with a chance below 1e-13. */
static spt_status refuse_by_sample(spt_instance *instance, int step, symbolic_job job,
                                   int64_t bound) {
    const double stretch = (double)bound / SAMPLES;
    const double fitting = (double)spt_spgemm_max_entries(instance, step, bound) / stretch;
    const double threshold = fitting + 8 * sqrt(fitting) + 20;
    const spt_chunk *chunk = job.s->plan->chunks;
    double share = -1;
    double shares = 0;
    for (int sample = 0; sample < SAMPLES && threshold < SAMPLES; sample++) {
        const double within = (double)(spt_mix((uint64_t)sample) >> 32) / 0x1p32;
        const int64_t place = spt_min((int64_t)((sample + within) * stretch), bound - 1);
        for (; place >= chunk->start + chunk->entries; chunk++) {
            share = -1;
        }
        share = share >= 0 ? share : (double)job.visit(job.s, chunk, 0) / (double)chunk->entries;
        shares += share;
    }
    return shares <= threshold
               ? SPT_OK
               : spt_spgemm_refuse(instance, step, "about ", (int64_t)(shares * stretch));
}

/* Makes row_ptr count from C's start, and moves columns that are in scratch memory to their place.
 */
static void join_chunks(const void *argument, int part, int parts) {
    const symbolic *s = ((const symbolic_job *)argument)->s;
    const spt_matrix c = s->step->c;
    const int32_t first = spt_even_share(s->plan->count, part, parts);
    int32_t start = 0;
    for (int32_t at = 0; at < spt_even_share(s->plan->count, part + 1, parts); at++) {
        const spt_chunk *chunk = &s->plan->chunks[at];
        for (int32_t row = chunk->row, end = chunk[1].row; at >= first && row < end; row++) {
            c.row_ptr[row] += start;
        }
        if (at >= first && s->columns != c.col_idx && chunk->entries > 0) {
            memcpy(c.col_idx + start, s->columns + chunk->start,
                   (size_t)chunk->entries * sizeof *c.col_idx);
        }
        start += (int32_t)chunk->entries;
    }
}

static spt_status find_columns(spt_instance *instance, int step, symbolic *s) {
    spt_spgemm_step *m = s->step;
    const symbolic_job job = {s, instance->device->isa >= SPT_ISA_AVX2 ? visit_avx2 : visit_plain};
    const int64_t bound = place_chunks(s->plan);
    const int threads = s->plan->threads;
    int32_t *uncounted = NULL;
    if (bound <= MAX_UNCOUNTED_TERMS * ((int64_t)m->a.nnz + m->b.nnz) &&
        spt_spgemm_has_room(instance, step, bound, bound * (int64_t)sizeof *uncounted)) {
        SPT_TRY(SPT_TAKE(&instance->memory, SPT_SCRATCH, uncounted, bound));
    } else if (bound > 0) {
        SPT_TRY(refuse_by_sample(instance, step, job, bound));
    }
    s->columns = uncounted;
    SPT_PARALLEL(instance->device, threads, visit_chunks, job);
    int64_t entries = 0;
    for (int32_t at = 0; at < s->plan->count; at++) {
        entries += s->plan->chunks[at].entries;
    }
    SPT_TRY(spt_spgemm_take_result(instance, step, entries));
    if (uncounted == NULL) {
        (void)place_chunks(s->plan);
        s->columns = m->c.col_idx;
        s->taken = 0;
        SPT_PARALLEL(instance->device, threads, visit_chunks, job);
    }
    SPT_PARALLEL(instance->device, threads, join_chunks, job);
    m->c.row_ptr[m->c.rows] = m->c.nnz;
    spt_give_back(&instance->memory, uncounted);
    return SPT_OK;
}

spt_status spt_find_pattern(spt_instance *instance, int step, spt_row_plan *plan) {
    spt_workspace *memory = &instance->memory;
    spt_spgemm_step *m = &spt_spgemm_state_of(instance)->steps[step];
    symbolic s = {.step = m, .plan = plan};
    const symbolic *shared = &s;
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, m->c.row_ptr, m->c.rows + 1));
    SPT_TRY(SPT_TAKE(memory, SPT_KEPT, plan->a_likeness, (int64_t)m->a.rows + m->b.rows + 2));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, s.b_words, m->b.nnz));
    SPT_TRY(SPT_TAKE(memory, SPT_SCRATCH, s.b_word_ends, m->b.rows));
    plan->b_likeness = plan->a_likeness + m->a.rows + 1;
    plan->a_likeness[m->a.rows] = plan->b_likeness[m->b.rows] = SPT_UNLIKE;
    plan->is_b_sorted = true;
    spt_parallel(instance->device, spt_threads_for(instance->device, (int64_t)m->a.nnz + m->b.nnz),
                 inspect_rows, (const void *)&shared, sizeof(void *));
    SPT_TRY(cut_chunks(memory, &m->c, plan));
    SPT_TRY(spt_take_counters(memory, &s.sets,
                              plan->threads * spt_lay_out_sets(m->c.cols, NULL, NULL)));
    SPT_TRY(find_columns(instance, step, &s));
    spt_give_back(memory, s.sets);
    spt_give_back(memory, s.b_word_ends);
    spt_give_back(memory, s.b_words);
    return SPT_OK;
}
