/* SpGEMM that suits its method to each row of C = A B. A term is one product a[i, k] b[k, j].
 *
 * Sets of columns are bitmaps, in words of 32 columns. A row of B is kept as the words that it has:
 *
 *     columns 3 4 5 64 66        {word 0, bits 111000} {word 2, bits 101}
 *
 * so the symbolic phase unites whole words, and sorts words instead of columns.
 *
 * A row is a twin if it has the same columns, in the same order, as the row before it. Meshes with
 * several unknowns at a node are full of them. Twins in A give twins in C, and with twins in B they
 * make dense blocks. On grids, a row is often the one before it shifted by a column, and so is a
 * row of C if all the rows that make it are. */
#ifndef SPT_KERNELS_SPGEMM_ADAPTIVE_H
#define SPT_KERNELS_SPGEMM_ADAPTIVE_H

#include "kernels/common/cpu.h"
#include "kernels/spgemm/steps.h"

enum { SPT_DENSE_AXIS, SPT_BLOCKS_AXIS, SPT_LIST_AXIS };

enum { SPT_WORD_SHIFT = 5, SPT_WORD_BITS = 1 << SPT_WORD_SHIFT };

typedef struct spt_column_word {
    int32_t place; /* which word it is; or in a row's ranks, how many columns come before it */
    uint32_t bits;
} spt_column_word;

/* How a row compares with the one before it. */
enum { SPT_UNLIKE, SPT_TWIN, SPT_SHIFTED };

/* c[c] += a[a] b[b], where `a` and `c` count from the first entries of a chunk. */
typedef struct spt_term {
    uint16_t a;
    uint16_t c;
    int32_t b;
} spt_term;

/* Neighbouring rows with about the same work as other chunks. It ends where the next starts. */
typedef struct spt_chunk {
    int32_t row;
    int64_t terms;
    int64_t start; /* in the symbolic phase, of its columns; afterwards, of its list or -1 */
    int64_t entries;
} spt_chunk;

/* For one step. */
typedef struct spt_row_plan {
    int threads;
    int32_t count;
    spt_chunk *chunks;   /* count + 1 */
    uint8_t *a_likeness; /* for each row; these two end in one more SPT_UNLIKE */
    uint8_t *b_likeness;
    bool has_twins;   /* in A */
    bool is_b_sorted; /* strictly */
    spt_term *lists;
} spt_row_plan;

/* Threads take chunks in order from a counter, a few at a time. Start from {plan, &zero}. */
typedef struct spt_chunk_walk {
    const spt_row_plan *plan;
    int32_t *taken;
    int32_t next;
    int32_t end;
} spt_chunk_walk;

/* NULL when none is left. */
static inline spt_chunk *spt_next_chunk(spt_chunk_walk *walk) {
    enum { TURNS = 32 }; /* of each thread: more even out the threads, fewer keep them local */
    const spt_row_plan *plan = walk->plan;
    if (walk->next >= walk->end) {
        const int32_t share = plan->count / (TURNS * plan->threads) + 1;
        walk->next = __atomic_fetch_add(walk->taken, share, __ATOMIC_RELAXED);
        walk->end = (int32_t)spt_min(walk->next + share, plan->count);
    }
    return walk->next < walk->end ? &plan->chunks[walk->next++] : NULL;
}

/* A smaller B stays close enough that prefetching only costs. */
static inline bool spt_looks_ahead(const spt_spgemm_step *m) { return m->b.nnz > 400000; }

/* Where the row of B starts that A's entry a little after `e` names, for prefetching it. Short rows
 * end in mispredicted branches, which keep the processor from looking that far by itself. */
static inline int32_t spt_start_ahead(const spt_spgemm_step *m, int64_t e) {
    enum { AHEAD = 16 };
    const int64_t last = m->a.nnz - 1;
    __builtin_prefetch(m->b.row_ptr + m->a.col_idx[spt_min(e + AHEAD + AHEAD, last)]);
    return m->b.row_ptr[m->a.col_idx[spt_min(e + AHEAD, last)]];
}

/* The symbolic phase of a step, which also makes its plan, but for the lists. */
spt_status spt_find_pattern(spt_instance *instance, int step, spt_row_plan *plan);

/* Ranks find a column's place in a row of C, as a hash table would, but with no collisions and in
 * a word for each 32 columns. They need no clearing, since only the row's own words are read. */
static inline void spt_rank_row(spt_column_word *ranks, const int32_t *columns, int32_t length) {
    int32_t last = -1;
    spt_column_word word = {0, 0};
    for (int32_t at = 0; at < length; at++) {
        const int32_t which = columns[at] >> SPT_WORD_SHIFT;
        const int32_t same = -(int32_t)(which == last);
        word.place = at + ((word.place - at) & same);
        word.bits = (word.bits & (uint32_t)same) | 1U << (columns[at] & (SPT_WORD_BITS - 1));
        ranks[which] = word;
        last = which;
    }
}

static inline int32_t spt_rank_of(const spt_column_word *ranks, int32_t column) {
    const spt_column_word word = ranks[column >> SPT_WORD_SHIFT];
    return word.place - 1 + __builtin_popcount(word.bits << (~column & (SPT_WORD_BITS - 1)));
}

#endif
