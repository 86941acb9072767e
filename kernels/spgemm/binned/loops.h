/* Finding dense blocks, and reading the bitmaps of huge rows. */
#ifndef SPT_KERNELS_SPGEMM_BINNED_LOOPS_H
#define SPT_KERNELS_SPGEMM_BINNED_LOOPS_H

#include "core/parallel_loop.h"
#include "kernels/common/pattern.h"
#include "kernels/spgemm/binned/binned.h"

/* A row has 2^this many iterations. */
enum { BLOCK_ROW_SHIFT = 3 };

typedef struct edge_search {
    spt_matrix a;
    spt_matrix b;
    unsigned edges;  /* a bit for each that the sizes allow */
    int32_t *misses; /* for each edge */
} edge_search;

/* Whether a row has the columns of the first of its group, and those in aligned runs of `width`. */
SPT_IN_LOOP bool is_twin(const spt_matrix *m, spt_row_share share, int edge, int width) {
    if (share.row >= m->rows || share.row % edge == 0) {
        return true;
    }
    const int32_t *leader = m->row_ptr + (share.row - share.row % edge);
    const int32_t *cols = m->col_idx + m->row_ptr[share.row];
    const int32_t length = m->row_ptr[share.row + 1] - m->row_ptr[share.row];
    bool holds = length == leader[1] - leader[0] && length % width == 0;
    for (int32_t at = share.lane; holds && at < length; at += share.lanes) {
        holds = cols[at] == m->col_idx[leader[0] + at] && cols[at] % width == at % width &&
                cols[at] == cols[at - at % width] + at % width;
    }
    return holds;
}

SPT_PARALLEL_LOOP(rule_out_edges, edge_search, s, i) {
    const spt_row_share share = spt_row_share_of(i, BLOCK_ROW_SHIFT);
    for (int edge = 2; edge <= SPT_MAX_BLOCK_EDGE; edge++) {
        if ((s->edges >> edge & 1) != 0 && s->misses[edge] == 0 &&
            !(is_twin(&s->a, share, edge, edge) && is_twin(&s->b, share, edge, 1))) {
            spt_atomic_max(s->misses + edge, 1);
        }
    }
}

typedef struct block_pattern {
    spt_matrix whole;
    spt_matrix leaders; /* as spt_bins has it */
    int edge;
} block_pattern;

/* For A's rows of blocks, and one more. */
SPT_PARALLEL_LOOP(take_leading_entries, block_pattern, p, i) {
    const spt_row_share share = spt_row_share_of(i, BLOCK_ROW_SHIFT);
    const int32_t *ends = p->whole.row_ptr + (int64_t)share.row * p->edge;
    const int32_t first = ends[0] / (p->edge * p->edge);
    const int32_t length = share.row < p->leaders.rows ? (ends[1] - ends[0]) / p->edge : 0;
    if (share.lane == 0) {
        p->leaders.row_ptr[share.row] = first;
    }
    for (int32_t at = share.lane; at < length; at += share.lanes) {
        p->leaders.col_idx[first + at] = p->whole.col_idx[ends[0] + at * p->edge];
    }
}

/* For C's rows, and one more. */
SPT_PARALLEL_LOOP(copy_leading_rows, block_pattern, p, i) {
    const spt_row_share share = spt_row_share_of(i, BLOCK_ROW_SHIFT);
    const int32_t *ends = p->leaders.row_ptr + share.row / p->edge;
    const int32_t length = share.row < p->whole.rows ? ends[1] - ends[0] : 0;
    const int32_t first = ends[0] * p->edge + share.row % p->edge * length;
    if (share.lane == 0) {
        p->whole.row_ptr[share.row] = first;
    }
    for (int32_t at = share.lane; at < length; at += share.lanes) {
        p->whole.col_idx[first + at] = p->leaders.col_idx[ends[0] + at];
    }
}

/* These are for each word of the bitmaps. */
SPT_PARALLEL_LOOP(count_huge_word, spt_huge_rows, huge, i) {
    int32_t count = 0;
    for (uint32_t bits = huge->bits[i]; bits != 0; bits &= bits - 1) {
        count++;
    }
    huge->ranks[i] = count;
}

/* The first of C's entries that it stands for. */
SPT_IN_LOOP int64_t entry_of_word(const spt_bins *s, int64_t i) {
    const int64_t slot = i / s->huge.words;
    return (int64_t)s->m.c.row_ptr[s->huge.rows[slot]] + s->huge.ranks[i] -
           s->huge.ranks[slot * s->huge.words];
}

SPT_PARALLEL_LOOP(write_huge_word, spt_bins, s, i) {
    int32_t *to = s->m.c.col_idx + entry_of_word(s, i);
    int32_t col = (int32_t)(i % s->huge.words) * 32;
    for (uint32_t bits = s->huge.bits[i]; bits != 0; bits >>= 1, col++) {
        if ((bits & 1) != 0) {
            *to++ = col;
        }
    }
}

SPT_PARALLEL_LOOP(zero_huge_word, spt_bins, s, i) {
    const int64_t each = s->edge * spt_value_bytes(s->m.c.type) / (int64_t)sizeof(float);
    float *to = (float *)s->m.c.values + each * entry_of_word(s, i);
    for (int64_t at = 0; at < each * (s->huge.ranks[i + 1] - s->huge.ranks[i]); at++) {
        to[at] = 0;
    }
}

SPT_PARALLEL_LOOP(tally_huge_row, spt_bins, s, slot) {
    const int32_t *ranks = s->huge.ranks + slot * s->huge.words;
    s->lengths[s->huge.rows[slot]] = ranks[s->huge.words] - ranks[0];
    spt_atomic_add64(&s->tally->heavy.entries, (uint64_t)(ranks[s->huge.words] - ranks[0]));
}

#endif
